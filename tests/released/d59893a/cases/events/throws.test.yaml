# Messages and signals that processes send, and how long a message waits.
processes:
  - process: sender
    variables: { to: A }
    nodes:
      start: { type: start, next: nothing }
      nothing: { type: throw, next: send }
      send: { type: throw, message: parcel, key: "${to}", ttl: 10m, input: { weight: 2 + 3 }, next: done }
      done: { type: end, message: invoice, key: "${to}", input: { price: 40 } }

  - process: receiver
    variables: { address: A, weight: 0, owed: 0 }
    nodes:
      start: { type: start, next: parcel }
      parcel: { type: catch, message: parcel, key: "${address}", next: invoice }
      invoice: { type: catch, message: invoice, key: "${address}", output: { owed: price * 2 }, next: done }
      done: { type: end }

  - process: bell
    variables: { order: [] }
    nodes:
      start: { type: start, next: split }
      split: { type: parallel_gateway, next: [hear, work, press] }
      hear: { type: catch, signal: ring, output: { order: "order + [tone]" }, next: heard }
      heard: { type: user_task, next: done }
      work: { type: user_task, boundary: { startled: { signal: ring, output: {}, next: done } }, next: done }
      press: { type: user_task, next: ring }
      ring: { type: throw, signal: ring, input: { tone: '"ding"' }, next: note }
      note: { type: script_task, script: order.push("after"), next: too_late }
      too_late: { type: catch, signal: ring, next: done }
      done: { type: end }

  - process: alarm
    nodes:
      start: { type: start, next: done }
      done: { type: end, signal: fire, input: { floor: 3 } }

  - process: listener
    variables: { floor: 0 }
    nodes:
      start: { type: start, next: hear }
      hear: { type: catch, signal: fire, next: done }
      done: { type: end }

  - process: self_addressed
    nodes:
      start: { type: start, next: send }
      send: { type: throw, message: note, next: receive }
      receive: { type: catch, message: note, next: done }
      done: { type: end }

  - process: stopped_by_itself
    nodes:
      start: { type: start, next: box }
      box:
        type: subprocess
        nodes:
          enter: { type: start, next: shout }
          shout: { type: throw, signal: stop, next: inner }
          inner: { type: script_task, script: raise("WENT_ON"), next: leave }
          leave: { type: end }
        boundary: { stopped: { signal: stop, next: after } }
        next: done
      after: { type: user_task, next: done }
      done: { type: end }

scenarios:
  - name: a throw and a throwing end reach another instance, with their values
    steps:
      - { start: receiver, name: waiting }
      - start: sender
      - expect: { status: completed, ran: { nothing: 1, send: 1, done: 1 } }
      - { instance: waiting, expect: { status: completed, variables: { weight: 5, owed: 80 } } }

  - name: a message goes only to the receiver that has waited longest
    steps:
      - { start: receiver, name: first }
      - { start: receiver, name: second }
      - start: sender
      - { instance: first, expect: { status: completed } }
      - { instance: second, expect: { tokens: [parcel] } }

  - name: keys compare as text, and no key matches only no key
    steps:
      - { start: receiver, with: { address: 17 } }
      - message: parcel
      - expect: { tokens: [parcel] }
      - { message: parcel, key: "17" }
      - expect: { tokens: [invoice] }

  - name: a key that is null is an incident, which a retry mends
    steps:
      - { start: receiver, with: { address: null } }
      - expect: { incidents: [parcel] }
      - { retry: parcel, with: { address: B } }
      - { message: parcel, key: B }
      - expect: { tokens: [invoice], incidents: [] }

  - name: a thrown message waits for its time to live
    steps:
      - start: sender
      - advance: 9m
      - start: receiver
      - expect: { status: completed }

  - name: and no longer
    steps:
      - start: sender
      - advance: 11m
      - start: receiver
      - expect: { tokens: [parcel] }
      - { message: parcel, key: A }
      - expect: { status: completed, variables: { weight: 0, owed: 80 } }

  - name: the time to live is an hour unless given
    steps:
      - { message: parcel, key: A }
      - { message: parcel, key: B }
      - advance: 59m
      - start: receiver
      - expect: { tokens: [invoice] }
      - advance: 2m
      - { start: receiver, with: { address: B } }
      - expect: { tokens: [parcel] }

  - name: an instance can receive what it sent earlier
    steps:
      - start: self_addressed
      - expect: { status: completed }

  - name: an undeclared value is an incident, and a retry writes the rest
    steps:
      - start: receiver
      - { message: parcel, key: A, with: { weight: 9, colour: red } }
      - expect: { incidents: [parcel], variables: { weight: 0 } }
      - retry: parcel
      - expect: { tokens: [invoice], incidents: [], variables: { weight: 9 } }

  - name: a signal reaches all in its own instance before the thrower moves on
    steps:
      - start: bell
      - complete: press
      - expect: { tokens: [heard, too_late], incidents: [], variables: { order: [ding, after] }, ran: { work: 0 } }

  - name: a signal can interrupt its own thrower
    steps:
      - start: stopped_by_itself
      - expect: { tokens: [after], incidents: [] }

  - name: a signal reaches every waiting instance, and is not kept for later ones
    steps:
      - { start: listener, name: first }
      - { start: listener, name: second }
      - start: alarm
      - { instance: first, expect: { status: completed, variables: { floor: 3 } } }
      - { instance: second, expect: { status: completed, variables: { floor: 3 } } }
      - start: listener
      - expect: { tokens: [hear] }
