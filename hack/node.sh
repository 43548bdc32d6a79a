#!/usr/bin/env bash
# Usage: node.sh TOOLS IMAGES COMMAND...
# Runs COMMAND on a one-node cluster, with KUBECONFIG and NODE_ADDRESS set. It needs root.
# TOOLS is what node-tools.sh made. IMAGES holds the OCI layouts idle, for the pods' sandboxes, and image, which is imported as $IMG.
# The cluster has Linux namespaces of its own, keeps its files in memory, reaches only $QUAY_URL, and ends with COMMAND.
set -euo pipefail

# Control groups outlive their namespace, so the node gets a group in each hierarchy, which this process removes.
start_in_namespaces() {
  local name=quay-operator-node-$$ controllers current
  groups=()
  if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
    groups=("/sys/fs/cgroup/$name")
  else
    while IFS=: read -r _ controllers current; do
      [ -z "$controllers" ] || groups+=("/sys/fs/cgroup/${controllers#name=}${current%/}/$name")
    done </proc/self/cgroup
  fi
  trap 'find "${groups[@]:?}" -depth -type d -delete' EXIT
  trap : INT TERM # COMMAND cleans up first
  for group in "${groups[@]}"; do
    mkdir "$group"
    [[ $group != */cpuset/* ]] || cp "$group"/../cpuset.{cpus,mems} "$group"
  done
  NODE_GROUPS=${groups[*]} unshare --net --mount --pid --uts --ipc --mount-proc --kill-child \
    sh -ec 'for group in $NODE_GROUPS; do echo 1 >$group/cgroup.procs; done; exec unshare --cgroup "$@"' - \
    "$0" --inside "$@" 9</proc/self/ns/net
}

mount_private_files() {
  for directory in /run /var/lib /var/log; do
    mount --no-mtab -t tmpfs tmpfs $directory
  done
  umount --recursive /sys/fs/cgroup
  if [ "$(cat /proc/self/cgroup)" = 0::/ ]; then
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    # A group that holds processes cannot pass on its controllers.
    mkdir /sys/fs/cgroup/init
    echo $$ >/sys/fs/cgroup/init/cgroup.procs
  else
    mount -t tmpfs tmpfs /sys/fs/cgroup
    for controllers in $(cut -d: -f2 /proc/self/cgroup); do
      mount --mkdir -t cgroup -o "$controllers" cgroup "/sys/fs/cgroup/${controllers#name=}"
    done
  fi
  # The kubelet would set these for the whole machine, unless it reads the values that it wants.
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    cover "/proc/sys/${setting%=*}" "${setting#*=}"
  done
  mount --make-rshared /
}

# cover FILE TEXT shows TEXT in place of the machine's FILE.
cover() {
  echo "$2" >"/run/${1##*/}"
  mount --bind "/run/${1##*/}" "$1"
}

# In a session of its own, so that Ctrl-C reaches only COMMAND.
background() { { setsid "$@" &>>"/var/log/$1.log" || echo "$1" >/run/failed; } & }

await() {
  local deadline=$((SECONDS + 180))
  until "$@" &>"/var/log/await-$1.log"; do
    [ ! -e /run/failed ] || { echo "$(</run/failed) has failed." >&2; exit 1; }
    ((SECONDS < deadline)) || { echo "The node gave up waiting for: $*" >&2; exit 1; }
    sleep 0.3
  done
}

# Quay keeps its name, address and port. Descriptor 9 is the machine's network.
relay_quay() {
  local host=${QUAY_URL#*://} port=443
  host=${host%%/*}
  [[ $QUAY_URL != http://* ]] || port=80
  [[ $host != *:* ]] || port=${host#*:}
  background nsenter --net=/proc/self/fd/9 socat UNIX-LISTEN:/run/quay.sock,fork,backlog=128 "TCP:$QUAY_ADDRESS:$port"
  [[ $QUAY_ADDRESS == 127.* ]] || busybox ip address add "$QUAY_ADDRESS" dev lo
  echo "$QUAY_ADDRESS ${host%:*}" >>/run/hosts
  background socat "TCP4-LISTEN:$port,bind=$QUAY_ADDRESS,fork,backlog=128" UNIX:/run/quay.sock
}

start_control_plane() {
  local token
  token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >tokens.csv
  openssl genrsa -out accounts.key 2048
  cat >"$KUBECONFIG" <<YAML
clusters: [{name: node, cluster: {server: "https://$NODE_ADDRESS", certificate-authority: /run/apiserver.crt}}]
users: [{name: admin, user: {token: "$token"}}]
contexts: [{name: node, context: {cluster: node, user: admin}}]
current-context: node
YAML
  background etcd --data-dir=/run/etcd
  # At the first address and the port of the Service "kubernetes", so that pods need no kube-proxy.
  background kube-apiserver --bind-address=$NODE_ADDRESS --secure-port=443 --service-cluster-ip-range=$NODE_ADDRESS/24 \
    --etcd-servers=http://127.0.0.1:2379 --cert-dir=/run --token-auth-file=tokens.csv --authorization-mode=RBAC \
    --service-account-issuer=https://node --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key \
    --kubelet-preferred-address-types=InternalIP
  await kubectl get --raw=/readyz
  background kube-controller-manager --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0 --root-ca-file=apiserver.crt \
    --flex-volume-plugin-dir=/run/volume-plugins --kube-api-qps=500 --kube-api-burst=1000
  background kube-scheduler --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0
}

start_runtime() {
  mkdir cni
  cat >cni/node.conf <<JSON
{"cniVersion": "1.0.0", "name": "node", "type": "bridge", "bridge": "pods",
 "ipam": {"type": "host-local", "subnet": "10.96.0.0/16", "rangeStart": "10.96.1.1"}}
JSON
  cat >containerd.toml <<TOML
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/idle:local"
restrict_oom_score_adj = true
disable_apparmor = true
cni = {bin_dir = "$tools/lib/cni", conf_dir = "/run/cni"}
TOML
  background containerd --config=containerd.toml
  await ctr version
  tar -cC "$images/idle" . | ctr --namespace=k8s.io images import --index-name=localhost/idle:local - >/dev/null
  tar -cC "$images/image" . | ctr --namespace=k8s.io images import --index-name="$IMG" - >/dev/null
}

start_kubelet() {
  cat >kubelet.yaml <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
oomScoreAdj: 0
maxOpenFiles: $(ulimit -Hn)
resolvConf: ""
clusterDNS: [127.0.0.1]
volumePluginDir: /run/volume-plugins
YAML
  background kubelet --config=kubelet.yaml --kubeconfig="$KUBECONFIG" --node-ip=$NODE_ADDRESS
}

if [ "$1" != --inside ] || [ $$ != 1 ]; then
  if [ -n "${QUAY_URL:-}" ]; then
    host=${QUAY_URL#*://}
    QUAY_ADDRESS=$(getent ahostsv4 "${host%%[:/]*}" | awk 'NR == 1 {print $1}') || { echo "Cannot resolve the host of QUAY_URL." >&2; exit 1; }
    export QUAY_ADDRESS
  fi
  start_in_namespaces "$@"
  exit
fi

tools=$(realpath "$2") images=$(realpath "$3")
export PATH=$tools/bin:$PATH KUBECONFIG=/run/kubeconfig KUBECACHEDIR=/run/kubectl TMPDIR=/run NODE_ADDRESS=10.96.0.1
unset {HTTP,HTTPS}_PROXY {http,https}_proxy
mount_private_files
trap '[ $? = 0 ] || tail -n 8 /var/log/*.log >&2' EXIT
cover /etc/hosts "127.0.0.1 localhost"
busybox hostname node
busybox ip link set lo up
busybox ip link add pods type bridge
# A fixed address, or the bridge takes that of a pod and changes it as pods come and go.
busybox ip link set pods address 02:00:00:00:00:01 up
busybox ip address add $NODE_ADDRESS/16 dev pods
[ -z "${QUAY_URL:-}" ] || relay_quay
exec 9<&-

cd /run
start_runtime &
runtime=$!
start_control_plane
wait $runtime
start_kubelet
await kubectl wait --for=condition=Ready node/node --timeout=5s
echo "The node is Ready after ${SECONDS}s"
cd "$OLDPWD"
"${@:4}"
