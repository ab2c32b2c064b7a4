require ["copy", "environment", "imapsieve", "variables", "vnd.dovecot.pipe"];

# Throwing spam away does not make it ham. Add the names that your users' clients have for Trash.
if environment :matches "imap.mailbox" ["Trash*", "Deleted*", "Junk*", "Spam*"] {
  stop;
}
if environment :matches "imap.user" "*" {
  pipe :copy "spamd" ["report", "ham", "--user=${1}", "--socket=/run/spamd-filter/local.sock"];
}
