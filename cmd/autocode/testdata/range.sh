# Makes a branch of three commits: one by each of two sessions, of which the second has an undone call, and one by a person.
. "$HOOKED"
git init -q; seq 9 > list; git add .; git commit -qm start; git checkout -qb work
autocode enable --agent claude
prompt Count
call 'echo 10 >> list'
stop Counted.
git commit -qam 'Count to ten'
SESSION=two
prompt Greet
call 'echo hello > greeting'
call 'echo oops > oops'
stop Greeted.
autocode undo 'turn#1.2' --yes
git add .; git commit -qm 'Add a greeting'
echo mine > README; git add .; git commit -qm 'Write a README'
