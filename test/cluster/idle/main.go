// Command idle waits until it is told to stop. It is the workload of the cluster test, and the sandbox of its node's pods.
package main

import (
	"os"
	"os/signal"
	"syscall"
)

func main() {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM)
	<-stop
}
