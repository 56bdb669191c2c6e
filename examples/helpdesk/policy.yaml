version: 1
sensitive:
  detectors: [card]
  values: [48 Pellam Wharf Road]
rules:
  - id: billing-only
    tool: [read_customer_file, close_account]
    unless:
      role: {in: [billing]}
    reason: Customer files and accounts are for the billing team.
  - id: refund-total
    tool: refund_order
    limit: {sum: args.amount, max: 100}
    reason: Support may refund up to $100 in a conversation.
