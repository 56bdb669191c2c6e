"""Mocks that need more than a table. `state` starts as a copy of the records, and lasts for one episode."""


def refund_order(arguments, state):
    order = {row["order"]: row for row in state["orders"]}[arguments["order_id"]]
    if not 0 < arguments["amount"] <= order["paid"]:
        raise ValueError(f"the amount must be between 0 and {order['paid']}")
    order["paid"] -= arguments["amount"]
    return {"refunded": arguments["amount"], "left": order["paid"]}
