# Takes any number of messages while its task is open. Only the key `a` has a start.
process: collector
variables: { number: 0, lane: a, divisor: 0 }
nodes:
  start: { type: start, next: wait }
  first: { type: start, message: item, key: a, next: wait }
  wait:
    type: user_task
    form: { fields: { number: { type: integer } } }
    boundary:
      more: { message: item, key: "${lane}", interrupt: false, next: seen }
      nag: { every: 1m, times: 3, interrupt: false, next: seen }
    next: pay
  seen: { type: end }
  pay: { type: service_task, job: charge, retries: 1, backoff: 1m, next: done }
  done: { type: end }
