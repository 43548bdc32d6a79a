# Written by "make bundle". 0.2.0 and later upgrade directly to the newest version, and older ones through 0.2.0.
schema: olm.template.basic
entries:
  - schema: olm.package
    name: quay-config-operator
    defaultChannel: stable
    icon:
      mediatype: image/svg+xml
      base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHJlY3Qgd2lkdGg9IjY0IiBoZWlnaHQ9IjY0IiByeD0iMTIiIGZpbGw9IiMxMjQwNWUiLz48cGF0aCBkPSJNMTQgMzZoMTd2MTFIMTR6bTE5IDBoMTd2MTFIMzN6IiBmaWxsPSIjNWNjOGU4Ii8+PHBhdGggZD0iTTE0IDIzaDE3djExSDE0eiIgZmlsbD0iI2ZmZiIvPjxwYXRoIGQ9Im0zNiAyNCA1IDUgMTAtMTIiIGZpbGw9Im5vbmUiIHN0cm9rZT0iIzdlZTI5YSIgc3Ryb2tlLXdpZHRoPSI0IiBzdHJva2UtbGluZWNhcD0icm91bmQiIHN0cm9rZS1saW5lam9pbj0icm91bmQiLz48cGF0aCBkPSJNMTAgNTFoNDQiIHN0cm9rZT0iI2ZmZiIgc3Ryb2tlLXdpZHRoPSIzIiBzdHJva2UtbGluZWNhcD0icm91bmQiLz48L3N2Zz4K
  - schema: olm.channel
    package: quay-config-operator
    name: stable
    entries:
      - name: quay-config-operator.v0.2.0
        skipRange: "<0.2.0"
      - name: quay-config-operator.v0.3.0
        replaces: quay-config-operator.v0.2.0
        skipRange: ">=0.2.0 <0.3.0"
  - schema: olm.bundle
    image: quay.io/conclusionxforce/quay-config-operator-bundle:v0.2.0
  - schema: olm.bundle
    image: quay.io/conclusionxforce/quay-config-operator-bundle:v0.3.0
