process: expenses
name: Expense claim
description: >-
  List what you paid, with a receipt for each line. Your manager approves the claim, and a director too if it is
  large. It is then booked and paid.

title: ${user(employee).name}, ${total(lines)}

roles:
  employee: { name: Employee }
  manager: { name: Manager, user: user(employee).manager, except: [employee] }
  director: { name: Director, group: directors, except: [employee, manager] }
  clerk: { name: Accounts, group: accounts, except: [employee] }

variables:
  approver: null  # The highest one that the claim needs.
  booking: null   # The ledger's reference.
  transfer: null  # The bank's.
  problem: null   # Why the payment failed.

functions: |
  fn total(lines) {
      let sum = 0;
      for line in lines { sum += line.amount; }
      sum
  }

summary:
  text: ${comment}
  show:
    Total: total(lines)

nodes:
  claim:
    type: start
    name: Claim expenses
    role: employee
    form:
      fields:
        lines:
          type: list
          label: Expenses
          min_length: 1
          max_length: 50
          of:
            type: record
            fields:
              day: { type: date, label: Day, max: "${today()}" }
              purpose: { type: text, label: Purpose, max_length: 200 }
              amount: { type: decimal, label: Amount, min: 0.01 }
              receipt: { type: file, label: Receipt, accept: [.pdf, image/*] }
      rules:
        - check: user(employee).manager != ()
          message: The directory names no manager for you. Ask an admin to add one.
      show:
        Total: total(lines)
      submit: Send the claim
    next: limits

  limits:
    type: decision_task
    name: Look up who approves
    decision: expense_limits
    input: { total: total(lines) }
    output: { approver: approver }
    next: manager_approves

  manager_approves: &approval
    type: user_task
    name: Approve the claim
    description: ${user(employee).name} asks to be paid back.
    role: manager
    due: 3 working days
    form:
      show: &claim
        Expenses: lines
        Total: total(lines)
      fields:
        comment: { type: text, label: Comment, multiline: true, required: false }
        approved: { type: boolean, label: Your decision, buttons: true, labels: [Approve, Refuse] }
      rules:
        - check: approved || comment != ()
          message: Say why you refuse it.
          fields: [comment]
    next: by_amount

  by_amount:
    type: exclusive_gateway
    name: Approved?
    next:
      - { to: refused, when: "!approved", name: "no" }
      - { to: director_approves, when: approver != "manager", name: large }
      - { to: book, name: "yes" }

  director_approves:
    <<: *approval
    name: Approve the large claim
    role: director
    next: director_agrees

  director_agrees:
    type: exclusive_gateway
    name: Approved?
    next:
      - { to: book, when: approved, name: "yes" }
      - { to: refused, name: "no" }

  book:
    type: service_task
    name: Book the expenses
    lane: clerk
    job: booking
    input: { payee: employee, total: total(lines) }
    output: { booking: reference }
    compensation: undo_booking
    next: pay

  pay:
    type: service_task
    name: Pay the employee
    lane: clerk
    job: payment
    retries: 2
    backoff: 10m
    on_failure: UNREACHABLE
    input: { payee: employee, total: total(lines) }
    output: { transfer: reference }
    boundary:
      payment_failed:
        name: Payment failed
        error: "*"
        output: { problem: error.message ?? error.code }
        next: take_back
    next: paid

  take_back:
    type: throw
    name: Take the booking back
    lane: clerk
    compensate: book
    next: look_into_payment

  undo_booking:
    type: service_task
    name: Undo the booking
    lane: clerk
    job: reversal
    input: { reference: booking }

  look_into_payment:
    type: user_task
    name: Look into the payment
    description: "The payment to ${user(employee).name} failed, and its booking was undone: ${problem}"
    role: clerk
    priority: 80
    form:
      show: *claim
      fields:
        try_again: { type: boolean, label: What now?, buttons: true, labels: [Book and pay again, Give up] }
    next: pay_again

  pay_again:
    type: exclusive_gateway
    name: Try again?
    next:
      - { to: book, when: try_again, name: "yes" }
      - { to: not_paid, name: "no" }

  paid: { type: terminate, name: Paid }
  not_paid: { type: terminate, name: Not paid }
  refused: { type: terminate, name: Refused }
