directory:
  groups: { hr: [anna, inna, olga] }
  users: { anna: { manager: boris } }

processes:
  - process: leave
    roles: { employee: {}, officer: { group: hr, except: employee } }
    nodes:
      start: { type: start, role: employee, next: approve }
      approve:
        type: user_task
        role: officer
        boundary:
          withdraw:
            action: Withdraw
            role: employee
            form: { fields: { reason: { type: text, min_length: 3 } } }
            next: withdrawn
        next: done
      on_remark:
        type: subprocess
        nodes:
          remark:
            type: start
            action: Add a remark
            role: officer
            interrupt: false
            form: { fields: { words: { type: text } } }
            next: keep
          keep: { type: script_task, script: "remarks.push(`${officer}: ${words}`);", next: kept }
          kept: { type: end }
      withdrawn: { type: end }
      done: { type: end }
    variables: { remarks: [] }

  - process: offer
    nodes:
      start: { type: start, next: first }
      first: { type: event_gateway, next: [accept, expire] }
      accept: { type: catch, action: Accept, next: confirm }
      expire: { type: catch, after: 1d, next: expired }
      confirm: { type: catch, action: Confirm, next: accepted }
      accepted: { type: end }
      expired: { type: end }

  - process: stoppable
    roles: { employee: {}, manager: { user: user(employee).manager } }
    nodes:
      start: { type: start, role: employee, next: stop }
      stop: { type: catch, action: Stop, role: manager, next: done }
      done: { type: end }

  - process: caller
    nodes:
      start: { type: start, next: ask }
      ask: { type: call, process: offer, next: done }
      done: { type: end }

  - process: round
    variables: { answered: [] }
    nodes:
      start: { type: start, next: all }
      all:
        type: subprocess
        each: { in: '["anna", "boris", "anna"]', as: guest, index: seat }
        nodes:
          begin: { type: start, next: reply }
          reply: { type: catch, action: Reply, role: guest, next: count }
          count: { type: script_task, script: answered.push(seat);, next: replied }
          replied: { type: end }
        next: done
      done: { type: end }

scenarios:
  - name: only the role's holder fires an action, and only with a valid form
    steps:
      - { start: leave, as: anna }
      - { act: withdraw, as: gleb, with: { reason: plans }, refused: not_found }
      - { act: withdraw, as: inna, with: { reason: plans }, refused: forbidden }
      - { act: withdraw, with: { reason: plans }, refused: forbidden }
      - { act: withdraw, as: anna, with: { reason: x }, refused: invalid_input, fields: [reason] }
      - { act: approve, as: anna, refused: not_found }
      - expect: { tokens: [approve], variables: { reason: null } }
      - { act: withdraw, as: anna, with: { reason: plans } }
      - expect: { outcome: withdrawn, variables: { reason: plans } }
      - { act: withdraw, as: anna, with: { reason: plans }, refused: conflict }

  - name: a group's action heeds except, fills the role, and stays armed if it does not interrupt
    steps:
      - { start: leave, as: anna }
      - { act: remark, as: anna, with: { words: mine }, refused: forbidden }
      - { act: remark, as: inna, with: { words: one } }
      - { act: remark, as: olga, with: { words: late }, refused: forbidden }
      - { act: remark, as: inna, with: { words: two } }
      - expect: { tokens: [approve], variables: { remarks: ["inna: one", "inna: two"] } }

  - name: without a role it is the starter's or the operator's, also after an event gateway
    steps:
      - { start: offer, as: anna }
      - { act: accept, as: boris, refused: not_found }
      - { act: confirm, as: anna, refused: conflict }
      - { act: accept, as: anna }
      - advance: 2d
      - act: confirm
      - expect: { outcome: accepted }

  - name: an empty role's user expression says whose action it is
    steps:
      - { start: stoppable, as: anna }
      - { act: stop, as: anna, refused: forbidden }
      - { act: stop, as: boris }
      - expect: { status: completed, variables: { manager: boris } }

  - name: a called process's action is fired through its caller
    steps:
      - { start: caller, as: anna }
      - { act: accept, as: anna }
      - { act: confirm, as: anna }
      - expect: { status: completed }

  - name: of several armed at one node, the caller fires their oldest
    steps:
      - start: round
      - { act: reply, as: boris }
      - { act: reply, as: boris, refused: forbidden }
      - { act: reply, as: anna }
      - { act: reply, as: anna }
      - expect: { status: completed, variables: { answered: [1, 0, 2] } }
