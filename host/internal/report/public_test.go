package report

import "testing"

func TestPublicTextKeepsOnlyTheSystemsPaths(t *testing.T) {
	t.Setenv("HOME", "/home/Ann Lee")
	t.Setenv("USERPROFILE", "/home/Ann Lee")
	for text, want := range map[string]string{
		"/home/Ann Lee/.cache/pocl/a.cl:3:1: warning":          ".../a.cl:3:1: warning",
		`OCL_ICD_VENDORS=/mnt/ann/drivers/x.so "/srv/änn/a.h"`: `OCL_ICD_VENDORS=.../x.so ".../a.h"`,
		"in /home/Ann Lee, with -I/data/ann/include":           "in /~, with -I.../include",
		`D:\Users\ann\Temp\OCL1.cl(4)`:                         ".../OCL1.cl(4)",

		`/etc/OpenCL/vendors/intel.icd /opt/rocm-6.2/lib/a.so C:\Windows\System32\a.dll`: "",
		"12 Sol/s /* a / b */ https://github.com/intel/compute-runtime":                  "",
	} {
		if want == "" {
			want = text
		}
		if got, _ := Public(text).MarshalText(); string(got) != want {
			t.Errorf("%q becomes %q", text, got)
		}
	}
}
