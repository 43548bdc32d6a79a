//go:build race

package rig

// raceDetector makes a test that runs with the race detector build the manager with it too.
const raceDetector = true
