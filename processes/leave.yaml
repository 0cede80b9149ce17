process: leave
name: Leave request
description: >-
  Your manager decides, and HR too if it is more than ten working days. Your manager can send the request back
  for correction, and you can withdraw it until it is decided.

title: ${user(employee).name}, ${first_day} to ${last_day}

roles:
  employee: { name: Employee }
  manager: { name: Manager, user: user(employee).manager, except: [employee] }
  hr: { name: HR, group: hr, except: [employee, manager] }

variables:
  decision: null  # The latest answer of the manager or HR.
  comment: null

summary:
  text: ${comment}
  show:
    From: first_day
    To: last_day
    Working days: working_days(first_day, last_day)

nodes:
  request:
    type: start
    name: Ask for leave
    role: employee
    form:
      fields: &dates
        first_day: { type: date, label: First day, min: "${today()}", default: "${first_day}" }
        last_day: { type: date, label: Last day, min: "${first_day}", default: "${last_day}" }
      rules:
        - &has_a_working_day
          check: working_days(first_day, last_day) > 0
          message: There is no working day between these dates.
          fields: [last_day]
        - check: user(employee).manager != ()
          message: The directory names no manager for you. Ask an admin to add one.
      show: &length
        Working days: working_days(first_day, last_day)
      submit: Send the request
    next: review

  review:
    type: subprocess
    name: Decide on the request
    lane: manager
    boundary:
      withdraw: { name: Withdraw, action: Withdraw, role: employee, next: withdrawn }
    next: result
    nodes:
      review_begins:
        type: start
        name: Request made
        next: manager_decides

      manager_decides:
        type: user_task
        name: Decide on the leave
        description: ${user(employee).name} asks for leave.
        role: manager
        due: 2 working days
        form:
          show: &request
            From: first_day
            To: last_day
            Working days: working_days(first_day, last_day)
          fields:
            comment: &comment { type: text, label: Comment, multiline: true, required: false }
            decision:
              type: choice
              label: Your decision
              buttons: true
              options:
                - { value: approve, label: Approve }
                - { value: send_back, label: Send back }
                - { value: refuse, label: Refuse }
          rules: &say_why
            - check: decision == "approve" || comment != ()
              message: Say why, so that ${user(employee).name} knows what to do.
              fields: [comment]
        boundary:
          no_answer: { name: Two working days, after: 2 working days, interrupt: false, next: remind }
        next: what_next

      remind:
        type: service_task
        name: Remind the manager
        job: email
        input:
          to: "[manager]"
          subject: '"Please decide on the leave of " + user(employee).name'
        next: reminded

      reminded:
        type: end
        name: Reminded

      what_next:
        type: exclusive_gateway
        name: What next?
        next:
          - { to: correct, when: decision == "send_back", name: sent back }
          - to: hr_decides
            when: decision == "approve" && working_days(first_day, last_day) > 10
            name: over ten days
          - { to: decided, name: decided }

      correct:
        type: user_task
        name: Correct the request
        description: "It was sent back: ${comment}"
        role: employee
        form:
          fields: *dates
          rules: [*has_a_working_day]
          show: *length
          submit: Send it again
        next: manager_decides

      hr_decides:
        type: user_task
        name: Confirm the long leave
        description: The manager of ${user(employee).name} has approved it.
        role: hr
        due: 2 working days
        form:
          show: *request
          fields:
            comment: *comment
            decision:
              type: choice
              label: Your decision
              buttons: true
              options:
                - { value: approve, label: Approve }
                - { value: refuse, label: Refuse }
          rules: *say_why
        next: decided

      # It also withdraws a reminder that has not yet been sent.
      decided:
        type: terminate
        name: Decided

  result:
    type: exclusive_gateway
    name: Approved?
    next:
      - { to: approved, when: decision == "approve", name: "yes" }
      - { to: refused, name: "no" }

  approved: { type: terminate, name: Approved }
  refused: { type: terminate, name: Refused }
  withdrawn: { type: terminate, name: Withdrawn }
