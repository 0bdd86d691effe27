// As a simulator would be given it.
+incdir+headers
+define+STEP_OF_LIST=4
old.v
top.sv
