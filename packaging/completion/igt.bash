# shellcheck shell=bash
# igt itself says what may come next, from its real options.
_igt() {
  local words line typed=${COMP_LINE:0:COMP_POINT} current=${2-}
  # Not COMP_WORDS, which is split at = and @ too.
  read -ra words <<<"$typed"
  [[ $typed == *[[:space:]] ]] && words+=("")
  COMPREPLY=()
  while IFS=$'\t' read -r line _; do
    case $line in
      :files) compopt -o default 2>/dev/null ;;
      :programs)
        compopt -o default 2>/dev/null
        [[ $current == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$current")
        ;;
      *) COMPREPLY+=("${line#--*=}") ;;
    esac
  done < <("${words[0]/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)
}
complete -F _igt igt
