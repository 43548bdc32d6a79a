# "make catalog-build" renders template.yaml and passes the result as the build context.
ARG OPM_VERSION=latest
FROM quay.io/operator-framework/opm:${OPM_VERSION}
COPY catalog.yaml /configs/quay-config-operator/catalog.yaml
RUN ["/bin/opm", "serve", "/configs", "--cache-dir=/tmp/cache", "--cache-only"]
LABEL operators.operatorframework.io.index.configs.v1=/configs
ENTRYPOINT ["/bin/opm"]
CMD ["serve", "/configs", "--cache-dir=/tmp/cache"]
