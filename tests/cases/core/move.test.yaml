# Sending an instance back, and skipping steps.
processes:
  - process: order
    nodes:
      start: { type: start, next: check }
      check: { type: user_task, next: fork }
      fork: { type: parallel_gateway, next: [pay, store] }
      pay: { type: user_task, boundary: { late: { after: 1h, next: stop } }, next: join }
      store:
        type: subprocess
        variables: { shelf: 7 }
        boundary: { lost: { message: lost, next: stop } }
        next: join
        nodes:
          begin: { type: start, next: pick }
          pick: { type: user_task, next: pack }
          pack: { type: user_task, name: "Pack from ${shelf}", next: packed }
          packed: { type: end }
      join: { type: parallel_gateway, next: ship }
      ship: { type: user_task, next: done }
      news:
        type: subprocess
        nodes:
          heard: { type: start, signal: news, interrupt: false, next: noted }
          noted: { type: end }
      recall:
        type: subprocess
        nodes:
          recalled: { type: start, signal: recall, next: refund }
          refund: { type: user_task, next: refunded }
          refunded: { type: end }
      stop: { type: terminate }
      done: { type: end }
  - process: pair
    nodes:
      start: { type: start, next: fork }
      fork: { type: parallel_gateway, next: [left, right] }
      left: { type: user_task, next: join }
      right: { type: user_task, next: join }
      join: { type: parallel_gateway, next: done }
      done: { type: end }
  - process: vote
    nodes:
      start: { type: start, next: rounds }
      rounds:
        type: subprocess
        each: { in: "[1, 2]" }
        next: count
        nodes:
          begin: { type: start, next: read }
          read: { type: user_task, next: decide }
          decide: { type: user_task, next: decided }
          decided: { type: end }
      count: { type: user_task, next: done }
      done: { type: end }

scenarios:
  - name: going back before a fork withdraws every branch with its timers
    steps:
      - start: order
      - complete: check
      - { move: check, as: anna, refused: forbidden }
      - { move: chek, refused: invalid_input, fields: [to] }
      - { move: late, refused: invalid_input, fields: [to] }
      - { move: check, from: ship, refused: conflict }
      - { move: check, dry_run: true }
      - expect: { tokens: [pay, pick] }
      - { move: check, reason: checked by mistake }
      - advance: 2h
      - expect: { tokens: [check] }

  - name: a deadlock or a second token is refused
    steps:
      - start: order
      - complete: check
      - { move: pay, refused: conflict }
      - { move: check, from: pay, refused: conflict }
      - { move: [ship, ship], refused: conflict }
      - expect: { tokens: [pay, pick] }

  - name: a forced deadlock is an incident, which another move mends
    steps:
      - start: pair
      - { move: left, force: true }
      - complete: left
      - expect: { incidents: [join] }
      - move: [right, join]
      - expect: { incidents: [], tokens: [join, right] }
      - complete: right
      - expect: { status: completed }

  - name: a move inside a subprocess leaves the rest, and one out of it withdraws it
    steps:
      - start: order
      - complete: check
      - move: pack
      - expect: { tokens: [pack, pay] }
      - { move: join, from: pack }
      - message: lost
      - expect: { tokens: [join, pay], ran: { store: 0 } }
      - complete: pay
      - expect: { tokens: [ship] }

  - name: a subprocess that is over is entered with its variables and events
    steps:
      - start: order
      - move: ship
      - move: [pack, pay]
      - expect: { tokens: [pack, pay], texts: { pack: [{ name: Pack from 7 }] } }
      - message: lost
      - expect: { outcome: stop }

  - name: event subprocesses are armed once, after a move to the start or out of one that took over
    steps:
      - start: order
      - move: start
      - signal: news
      - signal: recall
      - expect: { tokens: [refund], ran: { noted: 1 } }
      - move: ship
      - signal: news
      - expect: { tokens: [ship], ran: { noted: 2 } }

  - name: among several items a move needs to be told which
    steps:
      - start: vote
      - { move: decide, refused: conflict }
      - complete: read
      - { move: read, from: decide }
      - expect: { tokens: [read, read] }
      - move: count
      - { move: read, refused: conflict }
      - move: done
      - expect: { status: completed }
      - { move: count, refused: conflict }
