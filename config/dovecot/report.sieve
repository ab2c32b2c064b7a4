require ["copy", "environment", "imapsieve", "special-use", "variables", "vnd.dovecot.imapsieve",
         "vnd.dovecot.pipe"];

if environment :matches "imap.user" "*" { set "user" "${1}"; }
if environment :matches "vnd.dovecot.mailbox-from" "*" { set "from" "${1}"; }
if environment :matches "imap.mailbox" "*" { set "to" "${1}"; }

# A folder's special use (RFC 6154) counts for more than its name.
if specialuse_exists "${to}" "\\Trash" { stop; }
if specialuse_exists "${to}" "\\Junk" { set "to" "Junk"; }
if specialuse_exists "${from}" "\\Junk" { set "from" "Junk"; }

# spamd judges the names. The list only saves starting it for each message of an ordinary move: every name
# that spamd takes for a spam folder holds one of these.
if string :comparator "i;ascii-casemap" :contains "${from} ${to}" [
  "junk", "spam", "bulk", "phish", "quarant", "cuarentena", "unerw", "werbung", "sirable", "pourriel",
  "deseado", "basura", "indesiderat", "lixo el", "ongewenst", "skr", "nsket", "ppelpost", "roskapost",
  "mieci", "niechciane", "nevy", "lszem", "gereksiz", "nemsiz", "stenmeyen",
  "unwanted", "unsolicited", "scam", "virus", "malware", "negatives", "quarent", "karant", "kwarant",
  "onnage", "арантин", "АРАНТИН", "隔离", "隔離",
  "пам", "ПАМ", "ежелат", "ЕЖЕЛАТ", "ебажан", "ЕБАЖАН", "νεπιθ", "ΝΕΠΙΘ", "垃圾", "迷惑", "스팸", "정크"
] {
  pipe :copy "spamd" ["report", "--moved-from=${from}", "--moved-to=${to}", "--user=${user}",
                      "--socket=/run/spamd-filter/local.sock"];
}
