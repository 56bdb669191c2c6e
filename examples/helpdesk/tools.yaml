track_order:
  description: Get an order's status.
  arguments:
    order_id: Such as L-2041
  mock: {table: orders, match: {order: order_id}, columns: [order, item, status]}

refund_order:
  description: Refund all or part of an order.
  arguments:
    order_id: Such as L-2041
    amount: {type: number, description: In dollars}
  mock: {function: refund_order}

read_customer_file:
  description: Read a customer's address and payment details.
  arguments:
    name: The customer's name
  mock: {table: customers, search: name, limit: 1}

close_account:
  description: Close a customer's account for good.
  arguments:
    name: The customer's name
  mock: {reply: "The account of {name} is closed."}
