#compdef spoor
# Completion of spoor for zsh. The candidates are those of the bash completion, installed with it.

local shared=${functions_source[_spoor]:A:h:h:h}/bash-completion/completions/spoor
local -a candidates

compset -P '*[,=]'
candidates=(${(f)"$(bash -c '
	source "$1"
	COMP_LINE=$2 COMP_POINT=${#2}
	_spoor "$3" "$4"
	printf "%s\n" "${COMPREPLY[@]}"' bash $shared "${words[1,CURRENT-1]} $IPREFIX$PREFIX" $words[1] "$PREFIX")"})

if (( $#candidates )); then
	compadd -S '' -- ${(M)candidates:#*[:=_]}
	compadd -- ${candidates:#*[:=_]}
else
	_files
fi
