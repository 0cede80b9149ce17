process: purchase
name: Purchase approval
description: >-
  A purchase needs two of three approvers, and nobody approves their own. Those who have not voted are reminded
  each day, and after three days a director decides instead. A payment that the bank declines goes to accounts.

title: ${item} for ${user(requester).name}
viewers: { users: approvers }

roles:
  requester: { name: Requester }
  director: { name: Director, group: directors, except: [requester] }
  clerk: { name: Accounts, group: accounts, except: [requester] }

variables:
  voted: []       # Who has voted so far. `votes` is filled only once the vote is over.
  votes: []       # In the order of `approvers`: true, false, or null for no vote.
  approved: false
  receipt: null   # From the payment worker.

functions: |
  fn two_say(votes, answer) { votes.filter(|vote| vote == answer).len() >= 2 }
  fn without(people, others) { people.filter(|person| person !in others) }

summary:
  text: ${user(requester).name} asks for ${item} from ${supplier}, at ${amount}. Votes cast so far, ${voted.len()} of 3.

nodes:
  request:
    type: start
    name: Ask for a purchase
    role: requester
    form:
      fields:
        item: { type: text, label: What to buy, max_length: 200 }
        supplier: { type: text, label: Supplier, max_length: 200 }
        amount: { type: decimal, label: Amount, min: 0.01 }
        approvers:
          type: list
          label: Approvers
          help: Three approvers other than you. Two of them must agree.
          of: { type: user, group: approvers }
          min_length: 3
          max_length: 3
          unique: true
      rules:
        - check: requester !in approvers
          message: You cannot approve your own purchase
          fields: [approvers]
    next: vote

  vote:
    type: user_task
    name: Vote on the purchase
    description: ${user(requester).name} asks for ${item} from ${supplier}, at ${amount}.
    role: approver
    except: [requester]
    lane: Approvers
    each:
      in: approvers
      as: approver
      collect: { into: votes, value: agree }
      until: two_say(votes, true) || two_say(votes, false)
    form:
      fields:
        agree: { type: boolean, label: Your vote, buttons: true, labels: [Approve, Refuse] }
    output:
      voted: voted + [approver]
    boundary:
      overdue: { name: Three days, after: 3d, next: escalate }
      day_passed: { name: Each day, every: 1d, times: 2, interrupt: false, next: remind }
    next: count_votes

  remind:
    type: service_task
    name: Remind those yet to vote
    job: email
    input:
      to: without(approvers, voted)
      subject: '"Please vote on " + item'
    next: reminded

  reminded:
    type: end
    name: Reminded

  escalate:
    type: user_task
    name: Decide for the approvers
    description: >-
      ${user(requester).name} asks for ${item} from ${supplier}, at ${amount}.
      There is still no vote from ${without(approvers, voted).map(|id| user(id).name)}.
    role: director
    form:
      fields:
        approved: { type: boolean, label: Your decision, buttons: true, labels: [Approve, Refuse] }
    next: outcome

  count_votes:
    type: script_task
    name: Count the votes
    script: approved = two_say(votes, true)
    next: outcome

  outcome:
    type: exclusive_gateway
    name: Approved?
    next:
      - { to: pay, when: approved, name: "yes" }
      - { to: read_refusal, name: "no" }

  pay:
    type: service_task
    name: Pay the supplier
    lane: clerk
    job: payment
    retries: 5
    backoff: 1m
    input: { payee: supplier, total: amount }
    output: { receipt: reference }
    boundary:
      declined: { name: Declined, error: DECLINED, next: look_into_payment }
    next: read_receipt

  look_into_payment:
    type: user_task
    name: Look into the payment
    description: The bank declined to pay ${amount} to ${supplier}. If you give up, let ${user(requester).name} know why.
    role: clerk
    form:
      fields:
        try_again: { type: boolean, label: What now?, buttons: true, labels: [Try the payment again, Give up] }
    next: pay_again

  pay_again:
    type: exclusive_gateway
    name: Try again?
    next:
      - { to: pay, when: try_again, name: "yes" }
      - { to: not_paid, name: "no" }

  not_paid:
    type: terminate
    name: Not paid

  read_receipt:
    type: user_task
    name: Read the receipt
    description: ${supplier} has been paid for ${item}. The bank's reference is ${receipt}.
    role: requester
    next: bought

  bought:
    type: terminate
    name: Bought

  read_refusal:
    type: user_task
    name: Read the refusal
    description: The purchase of ${item} was not approved.
    role: requester
    next: refused

  refused:
    type: terminate
    name: Refused
