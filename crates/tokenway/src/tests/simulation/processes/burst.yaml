# Sends three messages in one command.
process: burst
variables: { number: 0, lane: a, ttl: 0s }
nodes:
  start: { type: start, next: one }
  one: { type: throw, message: item, key: "${lane}", ttl: "${ttl}", next: two }
  two: { type: throw, message: item, key: "${lane}", ttl: "${ttl}", next: three }
  three: { type: throw, message: item, key: "${lane}", ttl: "${ttl}", next: done }
  done: { type: end }
