version: "2"

run:
  build-tags: [cluster]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # Imports point one way: each rule names a layer, and keeps the packages before it from using it. The reconcilers and the plugin do not use each other.
    depguard:
      rules:
        shipped:
          list-mode: lax
          files: ["**/{api,cmd,internal,quayclient}/**", "!$test"]
          allow: [github.com/google/go-containerregistry/pkg/authn$]
          deny:
            - {pkg: github.com/google/go-containerregistry, desc: only tests and tools handle images}
        client:
          files: ["**/quayclient/**", "!$test"]
          deny:
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal, desc: the client is usable by itself}
            - {pkg: github.com/conclusionxforce/quay-config-operator/api, desc: the client is usable by itself}
            - {pkg: k8s.io, desc: the client is usable by itself}
        inventory:
          files: ["**/internal/{problem,item,spelling,tagpattern,version,budget,schedule,metrics,schema,connection,cluster}/**", "!$test"]
          deny:
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/inventory, desc: it lies in a later layer}
        model:
          files: ["**/internal/{problem,item,spelling,tagpattern,version,budget,schedule,metrics,schema,connection,cluster,inventory}/**", "!$test"]
          deny:
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/model, desc: it lies in a later layer}
        decisions:
          files: ["**/internal/{problem,item,spelling,tagpattern,version,budget,schedule,metrics,schema,connection,cluster,inventory,model}/**", "!$test"]
          deny:
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/ownership, desc: it lies in a later layer}
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/setting, desc: it lies in a later layer}
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/naming, desc: it lies in a later layer}
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/removal, desc: it lies in a later layer}
        steps:
          files: ["**/internal/{problem,item,spelling,tagpattern,version,budget,schedule,metrics,schema,connection,cluster,inventory,model,ownership,removal}/**", "!$test"]
          deny:
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/action, desc: it lies in a later layer}
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/needs, desc: it lies in a later layer}
        plan:
          files: ["**/internal/{problem,item,spelling,tagpattern,version,budget,schedule,metrics,schema,connection,cluster,inventory,model,ownership,removal,action,needs}/**", "!$test"]
          deny:
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/plan, desc: it lies in a later layer}
        archive:
          files: ["**/internal/{problem,item,spelling,tagpattern,version,budget,schedule,metrics,schema,connection,cluster,inventory,model,ownership,naming,setting,removal,action,needs,plan}/**", "!$test"]
          deny:
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/lapse, desc: it lies in a later layer}
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/archive, desc: it lies in a later layer}
        inputs:
          files: ["**/internal/{problem,item,spelling,tagpattern,version,budget,schedule,metrics,schema,connection,cluster,inventory,model,ownership,naming,setting,removal,action,needs,plan,lapse,archive}/**", "!$test"]
          deny:
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/snapshot, desc: it lies in a later layer}
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/tenancy, desc: it lies in a later layer}
        observe:
          files: ["**/internal/{problem,item,spelling,tagpattern,version,budget,schedule,metrics,schema,connection,cluster,inventory,model,ownership,naming,setting,removal,action,needs,plan,lapse,archive,snapshot,tenancy}/**", "!$test"]
          deny:
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/observe, desc: it lies in a later layer}
        effects:
          files: ["**/internal/{problem,item,spelling,tagpattern,version,budget,schedule,metrics,schema,connection,cluster,inventory,model,ownership,naming,setting,removal,action,needs,plan,lapse,archive,snapshot,tenancy,observe}/**", "!$test"]
          deny:
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/apply, desc: it lies in a later layer}
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/quiet, desc: it lies in a later layer}
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/delivery, desc: it lies in a later layer}
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/denial, desc: it lies in a later layer}
        status:
          files: ["**/internal/{problem,item,spelling,tagpattern,version,budget,schedule,metrics,schema,connection,cluster,inventory,model,ownership,naming,setting,removal,action,needs,plan,lapse,archive,snapshot,tenancy,observe,apply,quiet,delivery,denial}/**", "!$test"]
          deny:
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/status, desc: it lies in a later layer}
        reconcilers:
          files: ["**/internal/{problem,item,spelling,tagpattern,version,budget,schedule,metrics,schema,connection,cluster,inventory,model,ownership,naming,setting,removal,action,needs,plan,lapse,archive,snapshot,tenancy,observe,apply,quiet,delivery,denial,status,plugin}/**", "!$test"]
          deny:
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/controller, desc: it lies in a later layer}
        plugin:
          files: ["**/internal/{problem,item,spelling,tagpattern,version,budget,schedule,metrics,schema,connection,cluster,inventory,model,ownership,naming,setting,removal,action,needs,plan,lapse,archive,snapshot,tenancy,observe,apply,quiet,delivery,denial,status,controller}/**", "!$test"]
          deny:
            - {pkg: github.com/conclusionxforce/quay-config-operator/internal/plugin, desc: it lies in a later layer}
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable:
        # Counters and gauges hold whole numbers, which compare exactly.
        - float-compare
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/conclusionxforce/quay-config-operator

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
