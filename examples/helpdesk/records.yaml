orders:
  - {order: L-2041, item: Touring saddle, status: shipped, paid: 85}
  - {order: L-2077, item: Gravel bike, status: delivered, paid: 1450}
customers:
  - {name: Wren Castellano, address: 48 Pellam Wharf Road, card: 4539 1488 0343 6467}
