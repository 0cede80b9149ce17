# Undoing the items of loops: in which order, and with which values.
processes:
  - process: items
    variables: {log: []}
    nodes:
      s: {type: start, next: q}
      q:
        type: subprocess
        transaction: true
        each: {in: "[1,2,3]", as: x}
        boundary: {c: {cancel: true, next: look}}
        next: e
        nodes:
          qs: {type: start, next: a}
          a: {type: service_task, job: a, compensation: ua, next: b}
          b: {type: service_task, job: b, boundary: {f: {error: F, next: ab}}, next: qe}
          ua: {type: script_task, script: 'log.push(x)'}
          ab: {type: end, cancel: true}
          qe: {type: end}
      look: {type: user_task, next: undo}
      undo: {type: throw, compensate: "*", next: e}
      e: {type: end}
  - process: slow_items
    nodes:
      s: {type: start, next: q}
      q:
        type: subprocess
        transaction: true
        each: {in: "[1,2]", as: x}
        boundary: {c: {cancel: true, next: e}}
        next: e
        nodes:
          qs: {type: start, next: a}
          a: {type: task, compensation: ua, next: b}
          b: {type: service_task, job: b, boundary: {f: {error: F, next: ab}}, next: qe}
          ua: {type: service_task, job: ua, input: {x: x}}
          ab: {type: end, cancel: true}
          qe: {type: end}
      e: {type: end}
  - process: clearing_job
    variables: {ref: null}
    nodes:
      s: {type: start, next: b}
      b: {type: service_task, job: b, each: {in: "[1,2]", as: x, sequential: true}, compensation: u, next: undo}
      u: {type: service_task, job: u, input: {r: ref}, output: {ref: "()"}}
      undo: {type: throw, compensate: "*", next: e}
      e: {type: end}
  - process: clearing_script
    variables: {ref: null, log: []}
    nodes:
      s: {type: start, next: b}
      b: {type: service_task, job: b, each: {in: "[1,2]", as: x, sequential: true}, compensation: u, next: undo}
      u: {type: script_task, input: {old: ref}, script: "log.push(old); ref = ();"}
      undo: {type: throw, compensate: "*", next: e}
      e: {type: end}
  - process: alternating
    variables: {log: []}
    nodes:
      s: {type: start, next: q}
      q:
        type: subprocess
        each: {in: "[1,2]", as: x}
        next: undo
        nodes:
          qs: {type: start, next: a}
          a: {type: service_task, job: a, compensation: ua, next: b}
          b: {type: service_task, job: b, compensation: ub, next: qe}
          ua: {type: script_task, script: 'log.push("a"+x)'}
          ub: {type: script_task, script: 'log.push("b"+x)'}
          qe: {type: end}
      undo: {type: throw, compensate: "*", next: e}
      e: {type: end}
  - process: collecting
    variables: {refs: null, log: []}
    nodes:
      s: {type: start, next: b}
      b: {type: service_task, job: b, each: {in: "[1,2]", as: x, collect: {into: refs, value: ref}}, compensation: u, boundary: {t: {after: 1h, next: undo}}, next: undo}
      u: {type: service_task, job: u, input: {r: "refs[x-1]"}}
      undo: {type: throw, compensate: "*", next: e}
      e: {type: end}
  - process: busy_item
    nodes:
      s: { type: start, next: q }
      q:
        type: subprocess
        transaction: true
        each: { in: "[1,2]", as: x }
        boundary: { c: { cancel: true, next: e } }
        next: e
        nodes:
          qs: { type: start, next: a }
          a: { type: task, compensation: ua, next: b }
          b:
            type: service_task
            job: b
            boundary: { f: { error: F, next: ab }, g: { error: G, next: undo } }
            next: qe
          ua: { type: service_task, job: ua, input: { x: x } }
          undo: { type: throw, compensate: "*", next: qe }
          ab: { type: end, cancel: true }
          qe: { type: end }
      e: { type: end }
scenarios:
  - name: a handler that runs in another item is not cut short
    steps:
      - start: busy_item
      - { fail_job: b, error: G }
      - { fail_job: b, error: F }
      - { finish_job: ua, input: { x: 1 } }
      - { finish_job: ua, input: { x: 2 } }
      - expect: { status: completed }
  - name: a cancel end undoes every running item, and a finished one can be undone later
    steps:
      - start: items
      - finish_job: a
      - finish_job: a
      - finish_job: a
      - finish_job: b
      - { fail_job: b, error: F }
      - expect: { tokens: [look], variables: { log: [3, 2] } }
      - complete: look
      - expect: { status: completed, variables: { log: [3, 2, 1] } }
  - name: the cancel boundary waits for the handlers of all items
    steps:
      - start: slow_items
      - { fail_job: b, error: F }
      - { finish_job: ua, input: { x: 2 } }
      - expect: { status: running }
      - { finish_job: ua, input: { x: 1 } }
      - expect: { status: completed }
  - name: a handler's input sees the past of what its output writes
    steps:
      - start: clearing_job
      - { finish_job: b, with: { ref: A } }
      - { finish_job: b, with: { ref: B } }
      - { finish_job: u, input: { r: B } }
      - { finish_job: u, input: { r: A } }
      - expect: { status: completed, variables: { ref: null } }
  - name: a handler's input sees the past of what its script writes
    steps:
      - start: clearing_script
      - { finish_job: b, with: { ref: A } }
      - { finish_job: b, with: { ref: B } }
      - expect: { status: completed, variables: { log: [B, A], ref: null } }
  - name: work that alternated between subprocesses is undone strictly in reverse
    steps:
      - start: alternating
      - finish_job: a
      - finish_job: a
      - finish_job: b
      - finish_job: b
      - expect: { status: completed, variables: { log: [b2, b1, a2, a1] } }
  - name: a handler reads the collected list
    steps:
      - start: collecting
      - { finish_job: b, with: { ref: A } }
      - { finish_job: b, with: { ref: B } }
      - { finish_job: u, input: { r: B } }
      - { finish_job: u, input: { r: A } }
      - expect: { status: completed }
