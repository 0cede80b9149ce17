# Moving running instances to another version.
processes:
  - process: leave
    roles: { manager: { group: managers } }
    nodes:
      start: { type: start, next: review }
      review:
        type: user_task
        role: manager
        boundary:
          remind: { after: 1h, interrupt: false, next: reminded }
          late: { after: 3h, next: expired }
        next: done
      reminded: { type: end }
      expired: { type: end }
      done: { type: end }
  - process: order
    nodes:
      start: { type: start, next: fork }
      fork: { type: parallel_gateway, next: [pay, pack] }
      pay: { type: user_task, next: join }
      pack: { type: user_task, next: join }
      join: { type: parallel_gateway, next: done }
      done: { type: end }
  - process: shipment
    variables: { weights: [] }
    nodes:
      start: { type: start, next: parcels }
      parcels:
        type: subprocess
        each: { in: "[1, 2]", as: parcel, collect: { into: weights, value: parcel * 10 } }
        next: done
        nodes:
          begin: { type: start, next: send }
          send: { type: call, process: courier, next: sent }
          sent: { type: end }
      done: { type: end }
  - process: courier
    nodes:
      start: { type: start, next: book }
      book: { type: service_task, job: book, next: done }
      done: { type: end }
  - process: invoice
    variables: { parts: 0, share: null }
    nodes:
      start: { type: start, next: divide }
      divide: { type: script_task, script: share = 10 / parts, next: paid }
      paid: { type: catch, message: paid, next: done }
      done: { type: end }

directory: { groups: { managers: [boris, vera], hr: [inna] } }

scenarios:
  - name: a task keeps its holder and gets the new form, title, variables and steps
    steps:
      - start: leave
      - { claim: review, as: boris }
      - deploy:
          process: leave
          title: Leave of ${days} days
          variables: { days: 5 }
          roles: { manager: { group: managers }, hr: { group: hr } }
          nodes:
            start: { type: start, next: approve }
            approve:
              type: user_task
              name: Approve ${days} days
              role: manager
              form: { fields: { approved: { type: boolean } } }
              boundary: { withdraw: { action: Withdraw, next: done } }
              next: record
            record: { type: user_task, role: hr, next: done }
            done: { type: end }
      - { migrate: leave, refused: conflict }
      - { migrate: leave, force: true, refused: conflict }
      - { migrate: leave, map: { review: aprove }, refused: invalid_input, fields: [map] }
      - { migrate: leave, map: { reveiw: approve }, refused: invalid_input, fields: [map] }
      - { migrate: leave, to: 3, refused: not_found }
      - { migrate: leave, map: { review: approve }, as: boris, refused: forbidden }
      - { migrate: leave, map: { review: approve }, dry_run: true }
      - expect: { tokens: [review] }
      - { migrate: leave, map: { review: approve }, reason: HR was left out }
      - advance: 4h
      - expect:
          title: Leave of 5 days
          tasks: { boris: [approve], vera: [] }
          texts: { approve: [{ name: Approve 5 days }] }
      - { complete: approve, as: boris, refused: invalid_input, fields: [approved] }
      - { complete: approve, as: boris, with: { approved: true } }
      - expect: { tasks: { inna: [record] }, variables: { approved: true } }

  - name: timers keep their due times, a spent one stays spent, and new events are armed
    steps:
      - start: leave
      - advance: 2h
      - deploy:
          process: leave
          roles: { manager: { group: managers } }
          nodes:
            start: { type: start, next: review }
            review:
              type: user_task
              role: manager
              boundary:
                remind: { after: 10m, interrupt: false, next: reminded }
                late: { after: 9h, next: expired }
                nudge: { action: Nudge, interrupt: false, next: nudged }
              next: done
            news:
              type: subprocess
              nodes:
                heard: { type: start, signal: news, interrupt: false, next: noted }
                noted: { type: end }
            nudged: { type: end }
            reminded: { type: end }
            expired: { type: end }
            done: { type: end }
      - migrate: leave
      - act: nudge
      - signal: news
      - advance: 1h
      - expect: { outcome: expired, ran: { remind: 1, nudged: 1, noted: 1 } }

  - name: an unclaimed task goes to its new role
    steps:
      - start: leave
      - deploy:
          process: leave
          roles: { hr: { group: hr } }
          nodes:
            start: { type: start, next: review }
            review: { type: user_task, role: hr, next: done }
            done: { type: end }
      - migrate: leave
      - expect: { tasks: { inna: [review], boris: [] } }

  - name: a token stays at its join although its branch has grown
    steps:
      - start: order
      - complete: pay
      - deploy:
          process: order
          nodes:
            start: { type: start, next: fork }
            fork: { type: parallel_gateway, next: [pay, pack] }
            pay: { type: user_task, next: thank }
            thank: { type: user_task, next: join }
            pack: { type: user_task, next: join }
            join: { type: parallel_gateway, next: done }
            done: { type: end }
      - migrate: order
      - expect: { tokens: [join, pack] }
      - complete: pack
      - expect: { status: completed, ran: { thank: 0 } }

  - name: a new branch would leave the join waiting, so it takes force
    steps:
      - start: order
      - deploy:
          process: order
          nodes:
            start: { type: start, next: fork }
            fork: { type: parallel_gateway, next: [pay, pack, insure] }
            pay: { type: user_task, next: join }
            pack: { type: user_task, next: join }
            insure: { type: user_task, next: join }
            join: { type: parallel_gateway, next: done }
            done: { type: end }
      - { migrate: order, refused: conflict }
      - { migrate: order, force: true }
      - complete: pay
      - complete: pack
      - expect: { incidents: [join] }
      # Going back to the old version lets the join fire.
      - { migrate: order, to: 1 }
      - expect: { status: completed }

  - name: a deadlock inside a subprocess that lies ahead is found
    steps:
      - start: leave
      - deploy:
          process: leave
          roles: { manager: { group: managers } }
          nodes:
            start: { type: start, next: review }
            review: { type: user_task, role: manager, next: file }
            file:
              type: subprocess
              next: done
              nodes:
                begin: { type: start, next: choose }
                choose: { type: exclusive_gateway, next: [{ to: copy, when: "true" }, scan] }
                copy: { type: task, next: both }
                scan: { type: task, next: both }
                both: { type: parallel_gateway, next: filed }
                filed: { type: end }
            done: { type: end }
      - { migrate: leave, refused: conflict }

  - name: another kind of node, another scope and a new each are refused even by force
    steps:
      - start: order
      - deploy:
          process: order
          nodes:
            start: { type: start, next: pay }
            pay: { type: user_task, next: pack }
            pack: { type: service_task, job: pack, next: done }
            done: { type: end }
      - { migrate: order, force: true, refused: conflict }
      - deploy:
          process: order
          nodes:
            start: { type: start, next: pay }
            pay: { type: user_task, next: store }
            store:
              type: subprocess
              next: done
              nodes: { begin: { type: start, next: pack }, pack: { type: user_task, next: over }, over: { type: end } }
            done: { type: end }
      - { migrate: order, force: true, refused: conflict }
      - deploy:
          process: order
          nodes:
            start: { type: start, next: pay }
            pay: { type: user_task, next: pack }
            pack: { type: user_task, each: { in: "[1, 2]" }, next: done }
            done: { type: end }
      - { migrate: order, force: true, refused: conflict }
      - expect: { tokens: [pack, pay] }

  - name: running items, called instances and leases are carried over
    steps:
      - start: shipment
      - finish_job: book
      - extend_job: book
      - deploy:
          process: courier
          nodes:
            start: { type: start, next: book }
            book: { type: service_task, job: book, next: sign }
            sign: { type: user_task, next: done }
            done: { type: end }
      - deploy:
          process: shipment
          variables: { weights: [] }
          nodes:
            start: { type: start, next: boxes }
            boxes:
              type: subprocess
              variables: { wrapping: 5 }
              each: { in: "[1, 2]", as: box, collect: { into: weights, value: box * 10 + wrapping } }
              next: done
              nodes:
                begin: { type: start, next: send }
                send: { type: call, process: courier, next: sent }
                sent: { type: end }
            done: { type: end }
      - { migrate: shipment, map: { parcels: boxes } }
      - migrate: courier
      - finish_job: book
      - complete: sign
      - expect: { status: completed, variables: { weights: [10, 25] } }

  - name: an incident is retried with the mended script, and a renamed message finds one that was waiting
    steps:
      - start: invoice
      - deploy:
          process: invoice
          variables: { parts: 0, share: null }
          nodes:
            start: { type: start, next: divide }
            divide: { type: script_task, script: share = 10 / (parts + 1), next: paid }
            paid: { type: catch, message: settled, next: done }
            done: { type: end }
      - migrate: invoice
      - expect: { incidents: [divide] }
      - retry: divide
      - message: paid
      - expect: { tokens: [paid], variables: { share: 10 } }
      - { migrate: invoice, from: 2, to: 1 }
      - expect: { status: completed }
