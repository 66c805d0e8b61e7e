# shellcheck shell=bash
# Completion of spoor for bash. The options and events come from spoor itself.

_spoor_names() {
	"$program" list "$@" 2>/dev/null | grep -o '^[^ (]*'
}

_spoor_events() {
	case $1 in
	%*) "$program" list syscall | grep -o '%[%a-z_]*' | sort -u ;;
	sdt_*) _spoor_names sdt ;;
	probe*:*) _spoor_names probe ;;
	*:*) _spoor_names tracepoint "${1%%:*}:*" ;;
	*)
		echo all uring marks sched faults cpu-clock uprobe: kprobe: usdt: sdt_ trace= signal= status=
		_spoor_names syscall
		_spoor_names probe
		_spoor_names tracepoint "$1*" | sed 's/:.*/:/' | sort -u
		;;
	esac
}

# Prints what may replace $1, the part of an option's value after its last comma or equals sign.
_spoor_values() {
	case $subcommand$option in
	*-e | *--event | *--trace) _spoor_events "$1" ;;
	*-p | *--pid | *--attach) (cd /proc && echo [0-9]*) ;;
	export--format) echo chrome folded html ;;
	*--format) echo timed strace perf json ;;
	*--backend) echo bpf ptrace ;;
	*--color) echo auto always never ;;
	*--call-graph) echo dwarf fp ;;
	*--decode-pids) echo comm pidns ;;
	*--weight) echo count time ;;
	script-g) echo python perl ;;
	probe-d | probe--del) _spoor_names probe ;;
	*) return 1 ;;
	esac
}

_spoor() {
	local subcommands='trace record report summary script export probe list doctor'
	local program=${1/#\~/$HOME} subcommand=trace line=${COMP_LINE:0:COMP_POINT}
	local words word option part choices

	# bash splits COMP_WORDS at colons and equals signs, which events are full of.
	read -ra words <<<"$line"
	[[ $line != *' ' ]] || words+=('')
	word=${words[-1]} option=${words[-2]}
	[[ ${#words[@]} -gt 2 && " $subcommands " = *" ${words[1]} "* ]] && subcommand=${words[1]}
	[[ $word != --*=* ]] || option=${word%%=*}
	part=${word##*[,=!\'\"]}

	if [[ $word = [./~]* ]]; then
		choices=
	elif [[ $word = -* && $word != *=* ]]; then
		choices=$("$program" "$subcommand" --list-options 2>/dev/null)
	elif choices=$(_spoor_values "$part"); then
		:
	elif [ "$subcommand" = list ] && [ ${#words[@]} = 3 ]; then
		choices='syscall uring tracepoint sdt probe'
	elif [[ ${#words[@]} = 2 ]]; then
		choices="$subcommands $(compgen -c -- "$part")"
	elif [[ $subcommand =~ trace|record && $option =~ ^(--|-[fgk]|trace|record)$ ]]; then
		choices=$(compgen -c -- "$part")
	fi

	# Only $2, the end of the word, is replaced.
	local choice kept=$((${#word} - ${#2}))
	COMPREPLY=()
	for choice in $(compgen -W "$choices" -- "$part" | sort -u); do
		choice=${word%"$part"}$choice
		COMPREPLY+=("${choice:kept}")
	done
	[[ ${COMPREPLY[0]} != *[:=_] ]] || compopt -o nospace 2>/dev/null
}

complete -o default -F _spoor spoor
