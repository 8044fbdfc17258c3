module example.com/subjects

go 1.26

require example.com/old v0.0.0

replace example.com/old => ../old
