#compdef igt
# igt itself says what may come next, from its real options.
local line
local -a choices
for line in ${(f)"$(${(Q)~words[1]} --complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"}; do
  case $line in
    :files) compset -P '--*='; _files ;;
    :programs) compset -P '--*='; _command_names -e ;;
    *) choices+=("${line/$'\t'/:}") ;;
  esac
done
(($#choices)) && _describe igt choices
