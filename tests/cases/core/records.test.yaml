processes:
  - process: claim
    variables: { cap: 100, currency: EUR }
    nodes:
      start:
        type: start
        form:
          fields:
            abroad: { type: boolean, default: false }
            lines:
              type: list
              min_length: 1
              of:
                type: record
                fields:
                  kind: { type: choice, options: [meal, car] }
                  km: { type: integer, min: 1, when: kind == "car" }
                  amount: { type: decimal, min: 0.01, max: '${if km == () { cap } else { km * 2 }}' }
                  currency: { type: text, default: "${currency}", when: abroad }
                  guests: { type: list, of: { type: user, group: staff }, required: false }
        next: pay
      pay:
        type: user_task
        form:
          fields:
            bank:
              type: record
              fields:
                holder: { type: text }
                payee: { type: text, default: "${holder}" }
                pin: { type: integer, secret: true, required: false }
        next: done
      done: { type: end }
  - process: receipts
    nodes:
      start:
        type: start
        form:
          fields:
            lines:
              type: list
              of: { type: record, fields: { note: { type: text }, scan: { type: file, accept: [.PDF, image/*] } } }
        next: file
      file: { type: service_task, job: archive, input: { first: "lines[0].scan" }, next: done }
      done: { type: end }
directory: { groups: { staff: [anna] } }
scenarios:
  - name: each record's fields see those before them, and the form's earlier fields
    steps:
      - start: claim
        with: { abroad: true, lines: [{ kind: Meal, km: 5, amount: "12,50" }, { kind: car, km: 80, amount: 160, currency: CHF }] }
      - expect:
          variables:
            lines:
              - { kind: meal, km: null, amount: 12.50, currency: EUR, guests: null }
              - { kind: car, km: 80, amount: 160, currency: CHF, guests: null }
      - { complete: pay, with: { bank: '{"holder": "Anna"}' } }
      - expect: { variables: { bank: { holder: Anna, payee: Anna, pin: null } } }
  - name: a refusal has the path of every value at fault
    steps:
      - start: claim
        with:
          lines:
            - { kind: meal, amount: 101, guests: [anna, gleb] }
            - { kind: car, km: 10, amount: 21, colour: red }
            - { kind: car, amount: 1 }
            - { kind: boat, amount: 1 }
            - 7
        refused: invalid_input
        fields: ["lines[0].amount", "lines[0].guests[1]", "lines[1].amount", "lines[1].colour", "lines[2].km", "lines[3].kind", "lines[4]"]
      - { start: claim, with: { lines: [{}] }, refused: invalid_input, fields: [lines] }
      - { start: claim, with: { lines: [] }, refused: invalid_input, fields: [lines] }
  - name: a correction keeps to the record's fields and their types
    steps:
      - { start: claim, with: { lines: [{ kind: meal, amount: 1 }] } }
      - { set: { lines: [{ kind: meal, amount: lots }] }, refused: invalid_input, fields: [lines] }
      - { set: { bank: { owner: Anna } }, refused: invalid_input, fields: [bank] }
      - set: { bank: { holder: Anna, pin: "12" } }
      - expect: { variables: { bank: { holder: Anna, payee: null, pin: 12 } } }
  - name: a file must be uploaded, and of an accepted kind
    steps:
      - start: receipts
        as: anna
        with: { lines: [{ note: taxi }, { note: hotel, scan: hotel.pdf }, { note: bus, scan: 01900000-0000-7000-8000-000000000000 }] }
        files: { "lines[0].scan": { name: taxi.exe } }
        refused: invalid_input
        fields: ["lines[0].scan", "lines[1].scan", "lines[2].scan"]
      - start: receipts
        as: anna
        with: { lines: [{ note: taxi }, { note: hotel }] }
        files: { "lines[0].scan": { name: Taxi.pdf, text: "12.50" }, "lines[1].scan": { name: hotel.JPG } }
      - expect: { variables: { lines: [{ note: taxi, scan: Taxi.pdf }, { note: hotel, scan: hotel.JPG }] } }
      - { finish_job: archive, input: { first: Taxi.pdf } }
