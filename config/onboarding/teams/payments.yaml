team: payments
members: [alice, bob]
membersFrom: [{role: edit}]
rotateEvery: 30d
rotateOverlap: 24h
repositories:
  - api
  - {name: web, description: The checkout pages}
