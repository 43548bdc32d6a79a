# The releases that this code must stay compatible with. After a release, add its full commit id.
RELEASED_COMMITS := 6439518e51a14ff101204f3a49adc5e16064df7e 4fb8ebaef13c11d3ce53d7ed55c8760ee78e2c50

RELEASES_CACHE := $(abspath $(CACHE_DIR))/releases
RELEASES := $(RELEASED_COMMITS:%=$(RELEASES_CACHE)/%)

$(RELEASES):
	@hack/build-release.sh $@ $(notdir $@)

# Tests find the releases in this list, which has the form of PATH.
export RELEASES_PATH := $(subst $() ,:,$(RELEASES))
