process: equipment
name: Provide a laptop
description: A laptop is taken from stock, or else ordered, and is set up for its owner.
startable: false

roles:
  technician: { name: Technician, group: technicians }

variables:
  owner: null       # From the caller: who the laptop is for.
  reference: null   # From the caller: what the supplier is to quote on delivery.

summary:
  text: A laptop for ${owner}.

nodes:
  needed:
    type: start
    name: Laptop needed
    next: check_stock

  check_stock:
    type: user_task
    name: Check the stock
    description: ${owner} needs a laptop.
    role: technician
    form:
      fields:
        in_stock: { type: boolean, label: There is one in stock }
    next: source

  source:
    type: exclusive_gateway
    name: In stock?
    next:
      - { to: set_up, when: in_stock, name: "yes" }
      - { to: order, name: "no" }

  order:
    type: service_task
    name: Order a laptop
    job: laptop_order
    input: { order_number: reference }
    next: delivered

  delivered:
    type: catch
    name: Laptop delivered
    message: laptop_delivered
    key: ${reference}
    next: set_up

  set_up:
    type: user_task
    name: Set up the laptop
    description: It is for ${owner}.
    role: technician
    form:
      fields:
        asset_tag: { type: text, label: Asset tag, max_length: 50 }
    next: provided

  provided:
    type: terminate
    name: Laptop ready
