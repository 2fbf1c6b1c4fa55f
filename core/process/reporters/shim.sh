#!/bin/sh
# In a check, this stands in for a program that no variable can ask for each test's result. It then runs the real one.
name=${0##*/}
PATH=:$PATH:
PATH=${PATH%%:"${0%/*}":*}:${PATH#*:"${0%/*}":}
PATH=${PATH#:}
PATH=${PATH%:}
case "$name $1" in
"go test")
    shift
    # A flag that the command gives comes later, and so it wins.
    exec go test -v -count=1 ${LOOPBOARD_ONLY:+"-run=^($(echo "$LOOPBOARD_ONLY" | tr ' ' '|'))\$"} "$@"
    ;;
"cargo test")
    shift
    divider=--
    for word; do
        shift
        case $word in
        -q | --quiet | --no-fail-fast) continue ;;
        --) divider= ;;
        esac
        set -- "$@" "$word"
    done
    exec cargo test --no-fail-fast "$@" ${LOOPBOARD_ONLY:+$divider $LOOPBOARD_ONLY}
    ;;
go\ * | cargo\ *) ;;
*) export PYTHONPATH="$LOOPBOARD_REPORTERS${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
exec "$name" "$@"
