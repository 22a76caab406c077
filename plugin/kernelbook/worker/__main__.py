import sys

from kernelbook.worker.supervisor import Supervisor

if __name__ == "__main__":
    Supervisor(start_method=sys.argv[1], slots=int(sys.argv[2])).serve()
