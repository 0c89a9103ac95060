package algo

import "time"

func sleep(d time.Duration) { time.Sleep(d) }
