package configs

import "fmt"

// Setting is one key of a config, with its value as [Config.Set] takes it.
type Setting struct{ Key, Value string }

// Settings lists all that a config has, in the order of its file.
func (c *Config) Settings() (settings []Setting) {
	for _, k := range keysOf(c) {
		settings = append(settings, Setting{k.name, fmt.Sprint(k.in(c).Interface())})
	}
	return settings
}

// Meaning says what a key is for, or gives "" if there is no such key.
func Meaning(key string) string {
	k, err := findKey(key)
	if err != nil {
		return ""
	} else if k.about == "" {
		return k.tag.Get("comment") + "."
	}
	return k.about + ".\n" + k.tag.Get("comment") + "."
}
