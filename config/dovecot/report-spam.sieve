require ["copy", "environment", "imapsieve", "variables", "vnd.dovecot.pipe"];

if environment :matches "imap.user" "*" {
  pipe :copy "spamd" ["report", "spam", "--user=${1}", "--socket=/run/spamd-filter/local.sock"];
}
