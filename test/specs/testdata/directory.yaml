quayRobots: [{name: ci}]
quayTeams:
  - {name: devs, sync: {groupDN: cn=one}, members: [$org+ci]}
  - {name: ops, members: [bob, dora]}
---
quayRobots: [{name: ci}]
quayTeams:
  - {name: devs, sync: {groupDN: cn=two}, members: []}
  - {name: ops, sync: {groupDN: cn=one}}
---
quayTeams:
  - {name: devs, members: [carol]}
