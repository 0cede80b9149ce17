directory:
  closed: true
  groups: { hr: [inna, oleg] }
  users:
    anna: { name: Anna Ivanova, email: anna@example.com, manager: boris, department: sales }
    boris: Boris Petrov
    vera: Vera Orlova
    gleb: { manager: anna }

processes:
  - process: facts
    variables: { known: null, unknown: null, hr: null, nobody: null }
    nodes:
      start: { type: start, next: read }
      read:
        type: script_task
        script: known = user("anna"); unknown = user("zoe"); hr = members("hr"); nobody = members("none");
        next: done
      done: { type: end }

  - process: leave
    roles:
      employee: {}
      manager: { user: user(employee).manager, except: employee }
      officer: { group: hr }
    nodes:
      start: { type: start, role: employee, next: approve }
      approve: { type: user_task, name: "For ${manager}", role: manager, next: confirm }
      confirm: { type: user_task, role: manager, next: record }
      record: { type: user_task, role: officer, except: employee, next: done }
      done: { type: end }

  - process: named
    variables: { wanted: null }
    roles: { owner: { user: wanted, group: hr } }
    nodes:
      start: { type: start, next: work }
      work: { type: user_task, role: owner, form: { fields: { witness: { type: user } } }, next: done }
      done: { type: end }

  - process: vote
    variables: { voters: [anna, boris], voted: [] }
    roles: { officer: { group: hr, except: voters } }
    nodes:
      start: { type: start, next: vote }
      vote:
        type: user_task
        role: voter
        each: { in: voters, as: voter, collect: { into: voted, value: voter } }
        next: count
      count: { type: user_task, role: officer, next: done }
      done: { type: end }

scenarios:
  - name: code reads the directory
    steps:
      - start: facts
      - expect:
          variables:
            known: { id: anna, name: Anna Ivanova, email: anna@example.com, manager: boris, department: sales, groups: [] }
            unknown: { id: zoe, name: zoe, email: null, manager: null, groups: [] }
            hr: [inna, oleg]
            nobody: []

  - name: a role's user is worked out once
    steps:
      - { start: leave, as: anna }
      - expect: { tasks: { boris: [approve] }, variables: { manager: boris }, texts: { approve: { name: For boris } } }
      - directory: { users: { anna: { manager: vera } } }
      - { complete: approve, as: boris }
      - expect: { tasks: { boris: [confirm], vera: [] } }

  - name: no manager is an incident, and a task has its own except
    steps:
      - { start: leave, as: inna }
      - expect: { incidents: [approve] }
      - { retry: approve, with: { manager: zoe } }
      - expect: { incidents: [approve] }
      - { retry: approve, with: { manager: vera } }
      - { complete: approve, as: vera }
      - { complete: confirm, as: vera }
      - expect: { tasks: { inna: [], oleg: [record] } }
      - { assign: record, to: inna, refused: forbidden }

  - name: null falls to the group, and a slip does not
    steps:
      - { start: named, with: { wanted: zoe } }
      - expect: { incidents: [work] }
      - { retry: work, with: { wanted: 7 } }
      - expect: { incidents: [work] }
      - { retry: work, with: { wanted: null } }
      - expect: { tasks: { inna: [work], oleg: [work] } }
      - { complete: work, as: inna, with: { witness: zoe }, refused: invalid_input, fields: [witness] }

  - name: a closed directory refuses other ids
    steps:
      - { start: facts, as: zoe, refused: forbidden }
      - { start: leave, as: anna }
      - { complete: approve, as: zoe, refused: forbidden }
      - { assign: approve, to: zoe, refused: invalid_input }
      - { delegate: approve, to: zoe, refused: invalid_input }
      - { reassign: boris, to: zoe, refused: invalid_input }
      - { away: boris, from: 2026-01-05, to: 2026-01-05, deputy: zoe, refused: invalid_input }
      - { directory_add: hr, user: zoe, refused: invalid_input }
      - { start: vote, with: { voters: [zoe] } }
      - expect: { incidents: [vote] }

  - name: a deputy acts on the first and the last day, and does not take the role
    steps:
      - { start: leave, as: anna }
      - { away: boris, from: 2026-01-06, to: 2026-01-07, deputy: vera, as: vera, refused: forbidden }
      - { away: boris, from: 2026-01-07, to: 2026-01-06, deputy: vera, refused: invalid_input }
      - { away: boris, from: 2026-02-30, to: 2026-03-06, deputy: vera, refused: invalid_input }
      - { away: boris, from: 2026-01-06, to: 2026-01-07, deputy: boris, refused: invalid_input }
      - { away: boris, from: 2026-01-06, to: 2026-01-07, deputy: vera, as: boris }
      - expect: { tasks: { vera: [] } }
      - advance: 15h
      - expect: { tasks: { boris: [approve], vera: [approve] } }
      - { claim: approve, as: vera, refused: forbidden }
      - { delegate: approve, to: gleb, as: vera, refused: forbidden }
      - { complete: approve, as: vera }
      - advance: 47h 59m
      - expect: { variables: { manager: boris }, tasks: { vera: [confirm] } }
      - advance: 1m
      - expect: { tasks: { boris: [confirm], vera: [] } }

  - name: chains, cycles and overlaps, with an excepted deputy among them
    steps:
      - { start: leave, as: anna }
      - { away: boris, from: 2026-01-05, to: 2026-01-09, deputy: anna }
      - { away: anna, from: 2026-01-05, to: 2026-01-09, deputy: vera }
      - { away: vera, from: 2026-01-05, to: 2026-01-09, deputy: boris }
      - { away: boris, from: 2026-01-01, to: 2026-01-05, deputy: gleb }
      - expect: { tasks: { anna: [], vera: [approve], gleb: [approve], boris: [approve], inna: [] } }
      - { away_remove: anna, as: vera, refused: forbidden }
      - { away_remove: anna, as: anna }
      - expect: { tasks: { vera: [] } }

  - name: a deputy gets only what is the absent person's own
    steps:
      - start: named
      - { away: inna, from: 2026-01-05, to: 2026-01-09, deputy: vera }
      - expect: { tasks: { vera: [] } }
      - { claim: work, as: inna }
      - expect: { tasks: { vera: [work] } }
      - { release: work, as: vera, refused: forbidden }
      - { directory_remove: hr, user: inna }
      - expect: { tasks: { vera: [], inna: [], oleg: [work] } }
      - { directory_add: hr, user: vera }
      - expect: { tasks: { vera: [work] } }

  - name: a delegation is passed on, taken back, and ends when the task changes hands
    steps:
      - { start: leave, as: anna }
      - { delegate: approve, to: anna, as: boris, refused: forbidden }
      - { delegate: approve, to: vera, as: boris }
      - { delegate: approve, to: gleb, as: vera, refused: forbidden }
      - { delegate: approve, to: gleb, as: boris }
      - expect: { tasks: { boris: [approve], vera: [], gleb: [approve] } }
      - { delegate: approve, to: boris, as: boris }
      - expect: { tasks: { gleb: [] } }
      - { delegate: approve, to: gleb }
      - { reassign: boris, to: vera }
      - expect: { tasks: { boris: [], vera: [approve], gleb: [] } }

  - name: nobody answers for two of a list
    steps:
      - start: vote
      - { assign: vote, of: anna, to: boris, refused: forbidden }
      - { delegate: vote, as: anna, to: boris, refused: forbidden }
      - { delegate: vote, as: anna, to: inna }
      - { assign: vote, of: boris, to: inna, refused: forbidden }
      - { away: boris, from: 2026-01-05, to: 2026-01-09, deputy: inna }
      - expect: { tasks: { inna: [vote] } }
      - { complete: vote, as: inna }
      - { complete: vote, as: inna, refused: forbidden }
      - { assign: vote, to: inna, refused: forbidden }
      - { assign: vote, to: anna, refused: forbidden }
      - { complete: vote, as: boris }
      # Inna has voted for Anna, so she is ruled out where Anna is.
      - expect: { variables: { voted: [anna, boris] }, tasks: { inna: [], oleg: [count] } }
