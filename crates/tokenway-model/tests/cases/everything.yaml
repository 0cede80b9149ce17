# Every node type, trigger and key of the format.
process: everything.v1
format: 1
name: Всё сразу
description: No. 1.10 of 骰子
startable: true
strict: true
variables: { total: 0, exact: 12345678901234567.89, code: 007, answer: no, people: [anna, boris], paid: null }
roles:
  requester: {}
  manager: { name: Manager, group: managers, except: [requester], sticky: false }
uses: [vat]
functions: |
  fn twice(number) { number * 2 }
summary:
  text: Total ${total}
  table:
    rows: people
    columns: { Who: row, Place: row_index + 1 }
nodes:
  request:
    type: start
    role: requester
    lane: Front desk
    form:
      fields:
        price: { type: decimal, min: 0.01, max: "${total + 1000}", label: 1.10, help: In euros }
        count: { type: integer, min: "1", default: 1 }
        urgent: { type: boolean, default: no }
        version: { type: text, default: 1.10, min_length: 1, max_length: 9, pattern: '[0-9.]+', secret: true }
        mail: { type: text, format: email, multiline: false, required: false, when: !urgent }
        day: { type: date, min: 25.12.2026 }
        moment: { type: datetime, max: 2030-01-01T00:00:00Z }
        size: { type: choice, options: [1, two, { value: 3, label: Three }], default: Three }
        helpers: { type: list, of: { type: user, group: managers }, unique: true, max_length: 3 }
      rules:
        - { check: price * count > 0, message: "Not ${price}", fields: [price, count] }
    next: add_up
  nightly: { type: start, every: 1d, times: 3, next: add_up }
  add_up:
    type: script_task
    description: >-
      Works out
      the total
    script: |
      let net = price * count;
      total = twice(net);
    repeat: { while: pass < 2, max: 5, index: pass, test_first: true }
    next: vote
  vote:
    type: user_task
    name: Approve ${total} for ${voter}, not $${this}
    role: voter
    due: 2d
    input: { seat: place + 1 }
    each:
      in: people
      as: voter
      index: place
      sequential: true
      collect: { into: votes, value: agree }
      until: votes.contains(false)
    form: { fields: { agree: { type: boolean }, urgent: { type: boolean } } }
    boundary:
      nudge: { after: PT2H, interrupt: false, next: nudged }
    next: decide
  nudged: { type: end, signal: nudge, input: { sum: total } }
  decide:
    type: exclusive_gateway
    next:
      - refused
      - to: split
        when: !(total > 5) && !urgent
        name: small
      - { to: split, when: urgent }
  refused: { type: end, error: REFUSED }
  split: { type: parallel_gateway, next: [box, some] }
  box:
    type: subprocess
    variables: { rate: 1.50 }
    output: { total: offer * rate }
    nodes:
      enter: { type: start, next: bid }
      bid: { type: user_task, role: manager, form: { fields: { offer: { type: decimal }, note: { type: text } } }, next: stop }
      stop: { type: terminate }
    boundary:
      failed: { error: "*", next: refused }
    next: sign
  sign:
    type: user_task
    role: manager
    due: 2026-03-01
    form: { fields: { note: { type: text }, reply: { type: text } } }
    output: { answer: reply }
    next: join
  some: { type: inclusive_gateway, next: [{ to: charge, when: total > 0 }, { to: child, default: true }] }
  charge: { type: service_task, job: charge, retries: 1, backoff: 1m, output: { paid: receipt }, next: rejoin }
  child: { type: call, process: другой, input: { sum: total }, output: { paid: result }, next: rejoin }
  rejoin: { type: inclusive_gateway, next: join }
  join: { type: parallel_gateway, next: tell }
  tell: { type: throw, message: ready, key: 007, ttl: 2h, input: { sum: total }, next: race }
  race: { type: event_gateway, next: [answered, expired] }
  answered: { type: catch, message: answer, key: "${code}", output: { answer: text }, next: comment }
  expired: { type: catch, at: 2027-01-01T00:00:00+03:00, next: file }
  comment: { type: user_task, role: requester, form: { fields: { note: { type: text } } }, next: file }
  file: { type: task, next: done }
  done: { type: end }
  on_recall:
    type: subprocess
    nodes:
      recalled: { type: start, signal: recall, interrupt: false, next: noted }
      noted: { type: end }
