package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/native"
)

func newCompileCommand(language native.Language, name string) *cobra.Command {
	return &cobra.Command{
		Use:   language.Command + " [COMPILER] ARGUMENT...",
		Short: "Stand in for the " + name + " compiler, to build programs for lockstep run",
		Long: fmt.Sprintf(`Compile and link as the %[1]s compiler does, with the same arguments, so that
lockstep run can explore the program. Run by itself, the program works as usual.

The compiler is COMPILER, $LOCKSTEP_%[2]s, $%[2]s or else %[3]s; it may be GCC or Clang.
The exit status is the compiler's.`, name, language.Variable, language.Command),
		Example: fmt.Sprintf(`  lockstep %[1]s -O1 -o ring_test ring_test.o
  %[2]s="lockstep %[1]s" cmake -B build-lockstep`, language.Command, language.Variable),
		DisableFlagParsing: true,
		RunE: func(command *cobra.Command, arguments []string) error {
			if len(arguments) == 0 || len(arguments) == 1 && arguments[0] == "--help" {
				return command.Help()
			}
			compiler, err := native.Compile(command.Context(), language, arguments, showNotice)
			if err != nil {
				return err
			}
			compiler.Stdin, compiler.Stdout, compiler.Stderr = os.Stdin, os.Stdout, os.Stderr
			err = compiler.Run()
			if failure, ran := errors.AsType[*exec.ExitError](err); ran && failure.ExitCode() > 0 {
				return exitStatus(failure.ExitCode())
			}
			return err
		},
	}
}
