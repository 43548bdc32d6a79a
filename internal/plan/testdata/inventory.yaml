inventory:
- kind: Secret
  names:
  - acme-ci
  of: ci
- kind: application
  names:
  - legacy
- kind: application
  names:
  - portal
  note: CLIENT
- kind: client Secret
  names:
  - acme-portal
  of: portal
- kind: default permission
  names:
  - robot/ci when created by alice
  note: read
- kind: default permission
  names:
  - team/devs
  note: write
- kind: federation
  names:
  - https://issuer.example.test main
  of: ci
- kind: grant
  names:
  - robot/sync
  of: base/ubi
- kind: grant
  names:
  - team/temps
  of: scratch
- kind: grant
  names:
  - robot/old
  - team/devs
  - user/carol
  of: web
- kind: immutability policy
  names:
  - v[0-9].*
- kind: immutability policy
  names:
  - stable
  of: web
- kind: member
  names:
  - acme+ci
  - acme-dana
  - alice
  of: devs
- kind: member
  names:
  - bob
  of: temps
- kind: mirror
  note: unconfirmed
  of: base/ubi
- kind: mirroring
  names:
  - 32bc5c52986a9d39
  of: base/ubi
- kind: notification
  names:
  - full
- kind: notification
  names:
  - flaws
  - pushes
  of: web
- kind: password
  note: unconfirmed
  of: acme-dana
- kind: proxy cache
  note: unconfirmed
- kind: prune policy
  names:
  - keep 5
- kind: prune policy
  names:
  - older than 2w matching ^pr-
  of: web
- kind: quota
- kind: quota limit
  names:
  - Reject
  - Warning
- kind: repository
  names:
  - base/ubi
  - scratch
  - web
- kind: robot
  names:
  - ci
  - sync
- kind: robot
  names:
  - old
  source: app/old
- kind: role
  of: devs
- kind: tag expiration
  names:
  - "604800"
- kind: team
  names:
  - devs
  - temps
- kind: user
  names:
  - acme-dana
- kind: visibility
  of: web
robots:
- name: ci
  tokenFingerprint: f98103e9217f0992
  tokenIssuedAt: "2130-03-01T12:00:00Z"
