apiVersion: v2
name: quay-team
description: A team's namespace and its Quay organization
type: application
version: 0.3.0
home: https://github.com/conclusionxforce/quay-config-operator
