# hack/image builds the same image without a container engine. Change both together.
ARG BASE_IMAGE=gcr.io/distroless/static:nonroot

FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS
ARG TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -buildvcs=false \
    -ldflags "-s -w -X github.com/conclusionxforce/quay-config-operator/internal/version.Version=$VERSION" \
    -o /manager ./cmd/manager

FROM $BASE_IMAGE
ARG VERSION=dev
ARG REVISION
LABEL org.opencontainers.image.title="Quay Configuration Operator"
LABEL org.opencontainers.image.source="https://github.com/conclusionxforce/quay-config-operator"
LABEL org.opencontainers.image.licenses="Apache-2.0"
LABEL org.opencontainers.image.version="$VERSION"
LABEL org.opencontainers.image.revision="$REVISION"
COPY --from=build /manager /manager
USER 65532:65532
ENTRYPOINT ["/manager"]
