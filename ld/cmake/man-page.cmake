# Writes the man page PAGE from the --help of PROGRAM: a usage line, a summary, then headings and
# options, whose descriptions are indented further than they are.
execute_process(COMMAND ${PROGRAM} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\\" "\\e" help "${help}")
if(NOT help MATCHES "^Usage: ([^ ]+) ([^\n]*)\n([^\n]*)\\.\n(.*)$")
    message(FATAL_ERROR "${PROGRAM} --help does not start with a usage line and a summary")
endif()
set(name "${CMAKE_MATCH_1}")
set(usage "${CMAKE_MATCH_2}")
set(summary "${CMAKE_MATCH_3}")
set(body "${CMAKE_MATCH_4}")
string(TOUPPER "${name}" title)

string(REGEX REPLACE "\n${name}: [^\n]*" "" body "${body}")
set(idle "")
if(body MATCHES "^(.*)\nAccepted without effect:\n(.*)$")
    set(body "${CMAKE_MATCH_1}")
    string(REGEX REPLACE "[ \n]+" " " idle "${CMAKE_MATCH_2}")
    string(STRIP "${idle}" idle)
    string(REPLACE " -" "\n-" idle ".SS Accepted without effect ${idle}\n")
endif()
string(REGEX REPLACE "\n([A-Z][^\n]*):\n" "\n.SS \\1\n" body "${body}")
string(REGEX REPLACE "\n  (-[^ \n]+( [^ \n]+)*) *" "\n.TP\n\\\\fB\\1\\\\fR\n\\\\&" body "${body}")
string(REGEX REPLACE "\n +" "\n\\\\&" body "${body}")
string(REPLACE "\n\\&\n" "\n" body "${body}")
string(REGEX REPLACE "\n+" "\n" body "${body}")

string(REPLACE "-" "\\-" page ".TH ${title} 1 \"\" \"amdgpu-ld ${VERSION}\"
.nh
.ad l
.SH NAME
${name} - ${summary}
.SH SYNOPSIS
.B ${name}
${usage}
.SH OPTIONS${body}${idle}.SH EXIT STATUS
0 on success. After an error or a failed check it is 1, and an existing output file is left as it was.
.SH SEE ALSO
The manual is installed in
.IR share/doc/amdgpu-ld .
")
file(WRITE "${PAGE}" "${page}")
