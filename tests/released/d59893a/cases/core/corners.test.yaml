directory:
  groups: { staff: [anna, boris] }

processes:
  - process: local_field
    variables: { x: 5 }
    nodes:
      start: { type: start, next: ask }
      ask:
        type: user_task
        form: { fields: { x: { type: integer, default: "${x}", min: "${x}" } } }
        output: { x: x + 1 }
        next: done
      done: { type: end }

  - process: inner_author
    variables: { author: null }
    roles: { reviewer: { group: staff, except: [author] } }
    nodes:
      start: { type: start, next: review }
      review:
        type: user_task
        role: reviewer
        each: { in: '["boris"]', as: author }
        form: { fields: { reviewer: { type: user, required: false } } }
        next: done
      done: { type: end }

  - process: dependent
    variables: { order: null, offer: [a] }
    nodes:
      start: { type: start, next: ask }
      ask:
        type: user_task
        form:
          fields:
            capped: { type: integer, when: order != (), max: "${order.cap}" }
            pick: { type: choice, options: "${offer}", default: a }
            x: { type: integer, default: 1 }
            y: { type: integer, default: "${x * 2}" }
            ref: { type: text, default: "${x}" }
            prices: { type: list, of: { type: decimal }, required: false, unique: true, max_length: 3 }
        next: done
      done: { type: end }

  - process: hoard
    variables: { results: [], text: x }
    nodes:
      start: { type: start, next: grow }
      grow: { type: script_task, script: "for i in 0..20 { text += text }", next: gather }
      gather: { type: task, each: { in: 0..5, collect: { into: results, value: text } }, next: done }
      done: { type: end }

scenarios:
  - name: a local field's limits see the outer variable of its name
    steps:
      - start: local_field
      - { complete: ask, with: { x: 1 }, refused: invalid_input, fields: [x] }
      - complete: ask
      - expect: { variables: { x: 6 } }

  - name: except sees an item's variable, and whoever completes gets the role
    steps:
      - start: inner_author
      - expect: { tasks: { anna: [review], boris: [] } }
      - { complete: review, as: anna }
      - expect: { variables: { reviewer: anna } }

  - name: a field that does not apply needs no limits, and a default may follow an earlier field
    steps:
      - start: dependent
      - { complete: ask, with: { x: 4, prices: " , " } }
      - expect: { variables: { capped: null, y: 8, ref: "4", prices: null } }

  - name: a form that could never be completed is an incident
    steps:
      - { start: dependent, with: { offer: [] } }
      - expect: { incidents: [ask] }

  - name: lists of numbers as people type them
    steps:
      - start: dependent
      - { complete: ask, with: { prices: "1,234.50" }, refused: invalid_input, fields: [prices] }
      - { complete: ask, with: { prices: "1,5, 2" }, refused: invalid_input, fields: [prices] }
      - { complete: ask, with: { prices: "1 234,50" }, refused: invalid_input, fields: [prices] }
      - { complete: ask, with: { prices: "1,234" }, refused: invalid_input, fields: [prices] }
      - { complete: ask, with: { prices: "1, 1.0" }, refused: invalid_input, fields: [prices] }
      - { complete: ask, with: { prices: "1,2,3,4" }, refused: invalid_input, fields: [prices] }
      - { complete: ask, with: { prices: "1.5,2" } }
      - expect: { variables: { prices: [1.5, 2] } }

  - name: collected results stay within the size of one variable
    steps:
      - start: hoard
      - expect: { incidents: [gather, gather] }
