decision: expense_limits
name: Who approves a claim
description: The highest approver that an expense claim needs.

inputs: [{ name: total, label: Total of the claim }]
outputs: [{ name: approver, values: [director, manager] }]
rules:
  - [<= 1000, manager]
  - ["> 1000", director]
