// Package rig runs the operator as its users do: a process of its own, under its
// own service account, against a real Kubernetes control plane and a Quay.
//
// The end-to-end tests, the demo and the benchmark are built on it. Everything
// that it starts listens on loopback and dies with the process that started it.
// It needs the programs that `eval "$(make -s env)"` points to.
package rig
