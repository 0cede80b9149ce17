process: approval
name: Expense approval
roles:
  manager: { group: managers }
  clerk: { group: accounts }
variables:
  amount: 0
nodes:
  start: { type: start, next: review }
  review:
    type: user_task
    name: Approve an expense of ${amount}
    role: manager
    form:
      fields:
        approved: { type: boolean }
        reason: { type: text, when: approved == false }
    next: decide
  decide:
    type: exclusive_gateway
    name: Approved?
    next:
      - { to: split, when: approved, name: "yes" }
      - { to: done, name: "no" }
  split: { type: parallel_gateway, next: [pay, file] }
  pay: { type: user_task, name: Pay it, role: clerk, next: join }
  file: { type: user_task, name: File the receipt, role: clerk, next: join }
  join: { type: parallel_gateway, next: done }
  done: { type: terminate }
