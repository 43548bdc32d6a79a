team: payments
members: [alice, bob]
repositories:
  - api
  - {name: web, description: The checkout pages}
