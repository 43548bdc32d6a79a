package item_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func TestWhenQuayOffersAFeature(t *testing.T) {
	type flags = map[string]bool
	federation := *item.FeatureOf(item.Scope(api.KindFederation, "ci"))
	for name, c := range map[string]struct {
		feature item.Feature
		version string
		flags   flags
		lack    string
	}{
		"its flag is on":             {feature: item.FeatureOrgMirror, version: "3.17.0", flags: flags{"ORG_MIRROR": true}},
		"a later major version":      {feature: item.FeatureOrgMirror, version: "4.0.1", flags: flags{"ORG_MIRROR": true}},
		"Quay hides its version":     {feature: item.FeatureOrgMirror, flags: flags{"ORG_MIRROR": true}},
		"its flag is not mentioned":  {feature: item.FeatureOrgMirror, lack: "needs FEATURE_ORG_MIRROR, in Quay 3.17 or later"},
		"Quay is too old for a flag": {item.FeatureOrgMirror, "3.9.0", flags{"ORG_MIRROR": true}, "needs Quay 3.17 or later; FEATURE_ORG_MIRROR is on, but this Quay does not offer it"},
		"it is on by default":        {feature: item.FeatureNestedNames},
		"that default is overruled":  {item.FeatureNestedNames, "", flags{"EXTENDED_REPOSITORY_NAMES": false}, "needs FEATURE_EXTENDED_REPOSITORY_NAMES, in Quay 3.6 or later"},
		"a further flag is off":      {item.FeatureQuota, "", flags{"QUOTA_MANAGEMENT": true, "EDIT_QUOTA": false}, "needs FEATURE_EDIT_QUOTA, in Quay 3.7 or later"},
		"it has no flag":             {feature: federation, version: "3.12.0", lack: "needs Quay 3.13 or later"},
	} {
		t.Run(name, func(t *testing.T) {
			config, lack := quayclient.Config{Version: c.version, Features: c.flags}, ""
			if !c.feature.Enabled(config) {
				lack = c.feature.Unsupported(config).Cause
			}
			assert.Equal(t, c.lack, lack)
		})
	}
}

func TestOnlyFlagsThatMatterAreListed(t *testing.T) {
	config := quayclient.Config{Features: map[string]bool{"AUTO_PRUNE": true, "BILLING": true, "PROXY_CACHE": false}}
	assert.Equal(t, []string{"AUTO_PRUNE", "CHANGE_TAG_EXPIRATION", "EXTENDED_REPOSITORY_NAMES"}, item.EnabledFlags(config))
}
