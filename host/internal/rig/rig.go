// Package rig runs the devices of one machine on one Source: it hands out jobs, checks shares on the
// CPU, watches the workers and counts. It may import worker, algo and work, and never calls OpenCL.
package rig
